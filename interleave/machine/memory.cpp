#include <fmt/core.h>

#include <algorithm>

#include "interleave/machine/interpreter.hpp"
#include "interleave/model/outside.hpp"

namespace riffle::machine {

using model::Bytes;
using model::Domain;
using model::Opcode;
using model::Piece;
using model::Reason;
using model::Value;

namespace {

constexpr std::int64_t kNullPage = 4096;
constexpr std::int64_t kToTheEnd = model::kShadowBase / 2;

const model::Assumed kNotNull{"Preconditions", "The pointer from outside that is used here, unchecked, is not null."};
const model::Assumed kNotNullInScan{"Scans",
                                    "Runs that use a null pointer here are left out, unless `memory-safe` shows one."};
const model::Narrower kNullPointer{
    "Pointers", Reason::Unsupported,
    "A null pointer is used here. If it is set by code that riffle has not seen, add that "
    "source or construct the object in a handler in the spec file."};
const model::Narrower kDisguisedPointer{
    "Pointers", Reason::Unsupported,
    "This writes through a pointer that has been computed from another one in a way that riffle cannot follow. Replace "
    "the function around it with a definition in the spec file."};
const model::Narrower kUnknownPlace{
    "Pointers", Reason::UnknownValue,
    "This writes shared state at a place that is not known, or more than {limit} bytes of "
    "it at once. Settle it with .args or riffle::returns.",
    1 << 16};
const model::Wider kWeakUpdate{
    "Pointers", "It reads what a write at an unknown index, or a library's hidden code, may or may not have changed."};

/// The gap for a write that the code makes to a cell by name, should it miss every instance of that cell.
std::optional<model::GapId> gap_if_unwatched(const model::Instruction& write) {
  if (const auto* update = write.as_if<payload::Update>()) return update->if_unwatched;
  if (const auto* exchange = write.as_if<payload::CompareExchange>()) return exchange->if_unwatched;
  return write.as<payload::Write>().if_unwatched;
}

}  // namespace

bool Interpreter::by_unseen_code() {
  const auto* write = now().as_if<payload::Write>();
  return write && write->by_unseen_code;
}

// Whether the address is in memory that the model does not hold. A null pointer ends the thread's run.
std::optional<bool> Interpreter::outside(const Value& address) {
  if (!address.known() || address.bits < 0 || address.bits >= kNullPage) return !address.pointer();
  if (address.from_chosen_null()) {
    abandon(kNotNull.gap());
    return std::nullopt;
  }
  if (const model::Site& site = model_.sites[now().site]; site.checks.null) {
    const std::string source = site.pointer.empty() ? "shared state" : site.pointer;
    stop_at(op::Fail{.message = fmt::format("a pointer that was read from {} is null", source), .memory_error = true});
    return std::nullopt;
  }
  model_.spec.scan_rules ? abandon(kNotNullInScan.gap()) : gap(kNullPointer.gap(), true);
  return std::nullopt;
}

// Memory that the model does not hold may change at any time, so reading it again gives a new unknown.
// If it has not changed, the two should have agreed: that makes the second one doubtful.
Value Interpreter::read_outside(Value address, int width) {
  std::int64_t distance = 0;
  while (address.is(Value::Kind::Symbol)) {
    const Symbol::Expression& sum = symbol(address).expression;
    if (!sum.applies(model::Arithmetic::Add) || !sum.right.known()) break;
    distance += sum.right.bits;
    address = sum.left;
  }
  const Symbol::Expression load{.source = Symbol::Source::Load, .left = address, .right = Value::of(distance)};
  const bool again = std::ranges::count(local_.symbols, load, &Symbol::expression) != 0;
  const Value unknown = fresh(Domain::of_width(width));
  symbol(unknown).doubtful = again || address.pointer();
  if (!again && address.is(Value::Kind::Symbol)) symbol(unknown).expression = load;
  return unknown;
}

std::optional<Bytes> Interpreter::read(const Value& address, std::int64_t size) {
  const std::optional<bool> foreign = outside(address);
  if (!foreign) return std::nullopt;
  if (const auto letters = *foreign ? machine_.letters_at(address) : std::nullopt) {
    if (!check_given_text(address)) return std::nullopt;
    Bytes bytes;
    for (std::int64_t at = 0; const char letter : letters->substr(0, size))
      bytes.write(at++, 1, Bytes::of(Value::of(letter), 1));
    return bytes;
  }
  if (*foreign || address.offset_unknown()) {
    return Bytes::of(size > 8 ? Value::unknown() : read_outside(address, model::bits_in(size)), size);
  }
  if (address.is(Value::Kind::Private)) return local_.objects[address.id].bytes.slice(address.bits, size);
  const model::Object& object = model_.objects[machine_.origin(address.id)];
  if (object.kind == model::Object::Kind::Constant) return imported(object.initial.slice(address.bits, size));
  const auto* load = now().as_if<payload::Load>();
  const Answer* answer = ask(op::Read{.target = {address, size, load ? load->order : model::Order::Plain}});
  return answer ? std::optional(with_own_loans(imported(answer->data), answer->loans)) : std::nullopt;
}

bool Interpreter::write(const Value& address, std::int64_t size, Bytes data) {
  const std::optional<bool> foreign = outside(address);
  if (!foreign) return false;
  if (!account_for(address, size)) return false;
  if (*foreign) return true;
  if (address.is(Value::Kind::Private)) {
    if (model_.sites[now().site].writes_cell) machine_.ran_unseen_.insert(now().site);
    local_.objects[address.id].dated = false;
    if (address.offset_unknown()) {
      weak_update(address, size);
    } else {
      local_.objects[address.id].bytes.write(address.bits, size, data);
    }
    return true;
  }
  if (model_.objects[machine_.origin(address.id)].kind == model::Object::Kind::Constant) return true;
  if (address.offset_unknown() || size > kUnknownPlace.limit) return gap(kUnknownPlace.gap());
  if (!share(data, by_unseen_code() || row_supplies(address))) return false;
  return ask(op::Write{.target = {address, size, now().as<payload::Write>().order},
                       .data = std::move(data),
                       .by_unseen_code = by_unseen_code()}) != nullptr;
}

bool Interpreter::comes_from_pointer(const Value& value) {
  if (!value.is(Value::Kind::Symbol) || !symbol(value).guess()) return value.pointer();
  const Symbol::Expression& expression = symbol(value).expression;
  return comes_from_pointer(expression.left) || comes_from_pointer(expression.right) ||
         std::ranges::any_of(expression.parts.pieces(),
                             [&](const Piece& part) { return comes_from_pointer(part.value); });
}

// Raises the gap or the assumption for a write that misses the model's memory, or misses the cell that the code names.
bool Interpreter::account_for(const Value& address, std::int64_t size) {
  if (local_.handler < 0) return true;
  const bool own = address.is(Value::Kind::Private);
  const auto sites = [&]() -> const std::vector<model::CellSite>& {
    return model_.objects[own ? local_.objects[address.id].origin : machine_.origin(address.id)].cells;
  };
  // A thread's own object has cells only if it may become shared.
  if (own && sites().empty()) return true;
  if (const std::optional<model::GapId> unwatched = gap_if_unwatched(now())) {
    const auto hit = [&](const model::CellSite& site) {
      return site.offset >= address.bits && site.offset < address.bits + size;
    };
    const bool watched = address.pointer() && (address.offset_unknown() || std::ranges::any_of(sites(), hit));
    return watched || gap(model_.gaps[*unwatched]);
  }
  if (address.pointer() || by_unseen_code()) return true;
  return gap(comes_from_pointer(address) ? kDisguisedPointer.gap() : model::kOutsideMemory.gap());
}

// A weak update: the write is at an unknown index, so all that it could reach becomes unknown. The last two operands,
// if the instruction has them, are the offsets between which points-to analysis knows it to write.
void Interpreter::weak_update(const Value& address, std::int64_t size) {
  if (by_unseen_code()) return havoc_from(address);
  const std::size_t operands = now().operands.size();
  const bool bounded = operands > 3 && address.bits < model::kShadowBase;
  const std::int64_t low = bounded ? std::min(address.bits, get(operands - 2).bits) : address.bits;
  const std::int64_t length = bounded ? std::clamp(get(operands - 1).bits - low, size, kToTheEnd) : kToTheEnd;
  Bytes& memory = local_.objects[address.id].bytes;
  const Bytes before = memory.slice(low, length);
  memory.write(low, length, Bytes::of(Value::weakly_updated(), length));
  // A write that is narrower than a pointer cannot be to one.
  for (const Piece& piece : before.pieces()) {
    if (size < 8 && (piece.value.pointer() || piece.value.is(Value::Kind::Code)))
      memory.write(low + piece.offset, piece.size, before.slice(piece.offset, piece.size));
  }
}

void Interpreter::havoc_from(const Value& address) {
  local_.objects[address.id].bytes.write(address.bits, kToTheEnd, Bytes::of(Value::unknown(), kToTheEnd));
}

const model::CellSite* Interpreter::cell_at(const Value& address, bool holder) {
  if (!address.pointer()) return nullptr;
  const bool shared = address.is(Value::Kind::Shared);
  const model::ObjectId origin = shared ? machine_.origin(address.id) : local_.objects[address.id].origin;
  for (const model::CellSite& site : model_.objects[origin].cells) {
    if (holder ? site.holder == address.bits : site.offset == address.bits) return &site;
  }
  return nullptr;
}

bool Interpreter::row_supplies(const Value& address) {
  const model::CellSite* site = cell_at(address, false);
  return site && local_.handler >= 0 &&
         std::ranges::count(model_.spec.handlers[local_.handler].rows, site->cell, &spec::Row::cell) != 0;
}

// Prepares data for shared memory, which holds nothing that belongs to one thread. Private objects that it points to
// are published; a symbol is split into its values if it has few, and gets an anchor otherwise.
bool Interpreter::share(Bytes& data, bool left_unknown) {
  std::vector<Value> values;
  for (Piece& piece : data.pieces()) {
    if (is_loan(piece.value) && loan_of(piece.value).published.pointer()) piece.value = loan_of(piece.value).published;
    if (piece.value.is(Value::Kind::Private)) values.push_back(piece.value);
  }
  if (!values.empty()) return publish(values);
  for (const Piece& piece : std::vector(data.pieces())) {
    Value value = piece.value;
    if (!value.is(Value::Kind::Symbol)) continue;
    const bool setting_up = local_.handler == Local::kSetup;
    if (!left_unknown && !setting_up && !split_if_very_few(value)) return false;
    if ((setting_up || !row_supplies(get(0)) || follows_from_start(value)) && !anchor(value)) return false;
    data.write(piece.offset, piece.size, Bytes::of(exported(value), 8).slice(piece.from, piece.size));
  }
  return true;
}

// Asks for the objects that the roots reach to become shared. Always false: the instruction runs again afterwards.
bool Interpreter::publish(const std::vector<Value>& roots) {
  Reachable reach(local_);
  for (const Value& root : roots) reach.add(root);
  op::Publish wanted;
  for (const std::uint32_t id : reach.objects()) {
    Bytes bytes = local_.objects[id].bytes;
    for (const Piece& piece : local_.objects[id].bytes.pieces()) {
      if (!anchor(piece.value)) return false;
      Value value = exported(piece.value);
      reach.renumber(value);
      if (value != piece.value)
        bytes.write(piece.offset, piece.size, Bytes::of(value, 8).slice(piece.from, piece.size));
    }
    const PrivateObject& object = local_.objects[id];
    const bool has_twin = object.dated && std::ranges::count(local_.objects, object.origin, &PrivateObject::origin) > 1;
    wanted.objects.push_back({id, object.origin, std::move(bytes), object.dated, has_twin});
  }
  return stop_at(std::move(wanted));
}

// Redirects the thread's pointers from its private objects to their shared copies. A loan never changes, so the thread
// keeps its own copy.
void Interpreter::adopt(const op::Publish& published, const Answer& answer) {
  const auto redirect = [&](Value& value) {
    if (!value.is(Value::Kind::Private) || is_loan(value)) return;
    const auto object = std::ranges::find(published.objects, value.id, &op::Publish::Object::own_id);
    if (object == published.objects.end()) return;
    value.kind = Value::Kind::Shared;
    value.id = answer.data.pieces()[object - published.objects.begin()].value.id;
  };
  for (std::size_t index = 0; const op::Publish::Object& object : published.objects) {
    const Value copy = answer.data.pieces()[index++].value;
    if (object.origin != model_.loan) continue;
    Loan loan = loan_of(Value::own_object(object.own_id));
    loan.published = copy;
    local_.objects[object.own_id].bytes.write(0, Loan::kSize, loan.pack());
  }
  local_.for_each_root(redirect);
  for (PrivateObject& object : local_.objects) {
    for (Piece& piece : object.bytes.pieces()) redirect(piece.value);
  }
  for (Symbol& unknown : local_.symbols) {
    redirect(unknown.expression.left);
    redirect(unknown.expression.right);
    for (Piece& part : unknown.expression.parts.pieces()) redirect(part.value);
  }
}

bool Interpreter::execute_load() {
  const Value address = get(0);
  const std::int64_t size = (now().width + 7) / 8;
  std::optional<Bytes> bytes = read(address, size);
  if (!bytes) return false;
  const auto unread = [](const Piece& piece) { return piece.value.is(Value::Kind::Unknown); };
  if (std::ranges::any_of(bytes->pieces(), unread)) {
    const auto weakly_updated = [](const Piece& piece) { return piece.value.is_weakly_updated(); };
    if (std::ranges::any_of(bytes->pieces(), weakly_updated) && !gap(kWeakUpdate.gap())) return false;
    for (Piece& piece : bytes->pieces()) {
      if (unread(piece)) piece.value = fresh(Domain::of_width(model::bits_in(piece.size)));
    }
    local_.objects[address.id].bytes.write(address.bits, size, *bytes);
  }
  const Value value = from_bytes(*std::move(bytes), size);
  return yield(value.known() && now().width % 8 != 0 ? Value::of(model::wrap(value.bits, now().width)) : value);
}

bool Interpreter::execute_block() {
  const Opcode opcode = now().opcode;
  Value length = get(opcode == Opcode::Forget ? 1 : 2);
  if (!split_if_few(length)) return false;
  if (length == Value::of(0) && opcode != Opcode::Forget) return next();
  if (opcode == Opcode::Forget || !length.known() || length.bits < 0) {
    const std::int64_t size = length.known() && length.bits > 0 ? length.bits : kToTheEnd;
    return write(get(0), size, Bytes::of(Value::unknown(), size)) && next();
  }
  std::optional<Bytes> data = Bytes{};
  if (opcode == Opcode::Copy) {
    data = read(get(1), length.bits);
  } else if (const Value byte = get(1); !byte.known() || (byte.bits != 0 && length.bits > kUnknownPlace.limit)) {
    std::vector<Value> inputs;
    roots(byte, inputs);
    inputs.push_back(byte);
    const bool guessed = std::ranges::any_of(
        inputs, [&](const Value& input) { return input.is(Value::Kind::Symbol) && symbol(input).doubtful; });
    data = Bytes::of(guessed ? Value::weakly_updated() : Value::unknown(), length.bits);
  } else if (byte.bits != 0) {
    const Value word = Value::of(static_cast<std::int64_t>(model::as_unsigned(byte.bits, 8) * 0x0101010101010101U));
    for (std::int64_t offset = 0; offset < length.bits; offset += 8) data->write(offset, 8, Bytes::of(word, 8));
  }
  return data && write(get(0), length.bits, *std::move(data)) && next();
}

bool Interpreter::execute_update() {
  const Value address = get(0);
  const int width = now().width;
  const std::int64_t size = width / 8;
  const auto& update = now().as<payload::Update>();
  if (address.is(Value::Kind::Private) && !address.offset_unknown()) {
    const Value old = from_bytes(imported(local_.objects[address.id].bytes.slice(address.bits, size)), size);
    const std::optional<Value> result = compute(update.operation, old, get(1), width);
    return result && write(address, size, to_bytes(*result, size)) && yield(old);
  }
  if (!address.is(Value::Kind::Shared) || address.offset_unknown()) return check_sync_address(address);
  if (!account_for(address, size)) return false;
  op::Update wanted{
      .target = {address, size, update.order}, .operation = update.operation, .operand = Bytes::of(get(1), size)};
  if (!share(wanted.operand, row_supplies(address))) return false;
  const Answer* answer = ask(std::move(wanted));
  return answer && yield(from_bytes(imported(answer->data), size));
}

bool Interpreter::execute_compare_exchange() {
  const Value address = get(0);
  const std::int64_t size = now().width / 8;
  const auto finish = [&](const Value& old, bool success) {
    frame().registers[now().result + 1] = Value::of(success ? 1 : 0);
    return yield(old);
  };
  if (address.is(Value::Kind::Private) && !address.offset_unknown()) {
    Bytes& memory = local_.objects[address.id].bytes;
    memory.write(address.bits, size, imported(memory.slice(address.bits, size)));
    const Value old = from_bytes(memory.slice(address.bits, size), size);
    const std::optional<bool> equal = compare(model::Relation::Equal, old, get(1), now().width);
    return equal && (!*equal || write(address, size, to_bytes(get(2), size))) && finish(old, *equal);
  }
  if (!address.is(Value::Kind::Shared) || address.offset_unknown()) return check_sync_address(address);
  if (!account_for(address, size)) return false;
  Value expected = get(1);
  if (!split_if_very_few(expected) || (machine_.exact() && !anchor(expected))) return false;
  const auto& exchange = now().as<payload::CompareExchange>();
  op::CompareExchange wanted{.target = {address, size, exchange.order},
                             .failure_order = exchange.failure_order,
                             .expected = exported(expected),
                             .desired = Bytes::of(get(2), size),
                             .weak = exchange.weak};
  if (!share(wanted.desired, row_supplies(address))) return false;
  const Answer* answer = ask(std::move(wanted));
  return answer && finish(from_bytes(imported(answer->data), size), answer->number != 0);
}

}  // namespace riffle::machine
