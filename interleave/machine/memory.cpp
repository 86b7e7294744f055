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
const model::Wider kSmeared{"Pointers", "It reads what a write at an unknown index may or may not have changed."};

bool anywhere(const Value& address) { return (address.flags & Value::kAnywhere) != 0; }

}  // namespace

Operation Interpreter::access(Kind kind, const Value& address, std::int64_t size) {
  Operation wanted = operation(kind);
  wanted.address = address;
  wanted.size = size;
  return wanted;
}

std::optional<bool> Interpreter::outside(const Value& address) {
  if (!address.known() || address.bits < 0 || address.bits >= kNullPage) return !address.pointer();
  if (address.tag != 0) {
    abandon(kNotNull.gap());
    return std::nullopt;
  }
  gap(kNullPointer.gap(), true);
  return std::nullopt;
}

// Memory that the model does not hold may change at any time, so reading it again gives a new unknown.
// If it has not changed, the two should have agreed: that makes the second one doubtful.
Value Interpreter::read_outside(Value address, int width) {
  std::int64_t distance = 0;
  while (address.is(Value::Kind::Symbol)) {
    const Symbol::Recipe& sum = symbol(address).recipe;
    const bool adds =
        sum.source == Symbol::Source::Compute && static_cast<model::Arithmetic>(sum.variant) == model::Arithmetic::Add;
    if (!adds || !sum.right.known()) break;
    distance += sum.right.bits;
    address = sum.left;
  }
  const Symbol::Recipe load{.source = Symbol::Source::Load, .left = address, .right = Value::of(distance)};
  const bool again = std::ranges::count(local_.symbols, load, &Symbol::recipe) != 0;
  const Value unknown = fresh(Domain::of_width(width));
  symbol(unknown).doubtful = again || address.pointer();
  if (!again && address.is(Value::Kind::Symbol)) symbol(unknown).recipe = load;
  return unknown;
}

std::optional<Bytes> Interpreter::read(const Value& address, std::int64_t size) {
  const std::optional<bool> foreign = outside(address);
  if (!foreign) return std::nullopt;
  if (const auto letters = *foreign ? machine_.letters_at(address) : std::nullopt) {
    Bytes bytes;
    for (std::int64_t at = 0; const char letter : letters->substr(0, size))
      bytes.write(at++, 1, Bytes::of(Value::of(letter), 1));
    return bytes;
  }
  if (*foreign || anywhere(address)) {
    return Bytes::of(size > 8 ? Value::unknown() : read_outside(address, model::bits_in(size)), size);
  }
  if (address.is(Value::Kind::Private)) return local_.objects[address.id].bytes.slice(address.bits, size);
  const model::Object& object = model_.objects[machine_.origin(address.id)];
  if (object.kind == model::Object::Kind::Constant) return imported(object.initial.slice(address.bits, size));
  const Answer* answer = ask(access(Kind::Read, address, size));
  return answer ? std::optional(imported(answer->data)) : std::nullopt;
}

bool Interpreter::write(const Value& address, std::int64_t size, Bytes data) {
  const std::optional<bool> foreign = outside(address);
  if (!foreign) return false;
  if (!account_for(address, size)) return false;
  if (*foreign) return true;
  if (address.is(Value::Kind::Private)) {
    if (model_.sites[now().site].writes_cell) machine_.ran_unseen_.insert(now().site);
    if (anywhere(address)) {
      smear(address, size);
    } else {
      local_.objects[address.id].bytes.write(address.bits, size, data);
    }
    return true;
  }
  if (model_.objects[machine_.origin(address.id)].kind == model::Object::Kind::Constant) return true;
  if (anywhere(address) || size > kUnknownPlace.limit) return gap(kUnknownPlace.gap());
  if (!share(data, now().flag || row_supplies(address))) return false;
  Operation wanted = access(Kind::Write, address, size);
  wanted.data = std::move(data);
  return ask(std::move(wanted)) != nullptr;
}

bool Interpreter::comes_from_pointer(const Value& value) {
  if (!value.is(Value::Kind::Symbol) || !symbol(value).guess()) return value.pointer();
  const Symbol::Recipe& recipe = symbol(value).recipe;
  return comes_from_pointer(recipe.left) || comes_from_pointer(recipe.right) ||
         std::ranges::any_of(recipe.parts.pieces(), [&](const Piece& part) { return comes_from_pointer(part.value); });
}

// No write is lost in silence: one that misses the model's memory, or the cell that the code names, says so.
bool Interpreter::account_for(const Value& address, std::int64_t size) {
  if (address.is(Value::Kind::Private) || local_.handler < 0) return true;
  const bool unseen = now().flag && now().opcode != Opcode::CompareExchange;
  if (now().immediate >= 0) {
    const auto hit = [&](const model::CellSite& site) {
      return site.offset >= address.bits && site.offset < address.bits + size;
    };
    const bool watched =
        address.pointer() &&
        (anywhere(address) || std::ranges::any_of(model_.objects[machine_.origin(address.id)].cells, hit));
    return watched || gap(model_.gaps[now().immediate]);
  }
  if (address.pointer() || unseen) return true;
  return gap(comes_from_pointer(address) ? kDisguisedPointer.gap() : model::kOutsideMemory.gap());
}

// The last two operands, if the instruction has them, are the offsets between which the analysis knows it to write.
void Interpreter::smear(const Value& address, std::int64_t size) {
  if (now().flag) return forget_from(address);
  const std::size_t operands = now().operands.size();
  const bool bounded = operands > 3 && address.bits < model::kShadowBase;
  const std::int64_t low = bounded ? std::min(address.bits, get(operands - 2).bits) : address.bits;
  const std::int64_t length = bounded ? std::clamp(get(operands - 1).bits - low, size, kToTheEnd) : kToTheEnd;
  Bytes& memory = local_.objects[address.id].bytes;
  const Bytes before = memory.slice(low, length);
  memory.write(low, length, Bytes::of({.kind = Value::Kind::Unknown, .flags = Value::kDoubtful}, length));
  // A write that is narrower than a pointer cannot be to one.
  for (const Piece& piece : before.pieces()) {
    if (size < 8 && (piece.value.pointer() || piece.value.is(Value::Kind::Code)))
      memory.write(low + piece.offset, piece.size, before.slice(piece.offset, piece.size));
  }
}

void Interpreter::forget_from(const Value& address) {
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

// Shared memory holds nothing that belongs to one thread: objects are published, and unknowns are settled or anchored.
bool Interpreter::share(Bytes& data, bool left_unknown) {
  std::vector<Value> values;
  for (const Piece& piece : data.pieces()) {
    if (piece.value.is(Value::Kind::Private)) values.push_back(piece.value);
  }
  if (!values.empty()) return publish(values);
  for (const Piece& piece : std::vector(data.pieces())) {
    Value value = piece.value;
    if (!value.is(Value::Kind::Symbol)) continue;
    const bool setting_up = local_.handler == Local::kSetup;
    if (!left_unknown && !setting_up && !settle_if_few(value)) return false;
    if ((setting_up || !row_supplies(get(0))) && !anchor(value)) return false;
    data.write(piece.offset, piece.size, Bytes::of(exported(value), 8).slice(piece.from, piece.size));
  }
  return true;
}

bool Interpreter::publish(const std::vector<Value>& roots) {
  Reach reach(local_);
  for (const Value& root : roots) reach.add(root);
  Operation wanted = operation(Kind::Publish);
  for (const std::uint32_t id : reach.objects()) {
    Bytes bytes = local_.objects[id].bytes;
    for (const Piece& piece : local_.objects[id].bytes.pieces()) {
      if (!anchor(piece.value)) return false;
      Value value = exported(piece.value);
      reach.renumber(value);
      if (value != piece.value)
        bytes.write(piece.offset, piece.size, Bytes::of(value, 8).slice(piece.from, piece.size));
    }
    wanted.objects.push_back({local_.objects[id].origin, std::move(bytes)});
    wanted.options.push_back(id);
  }
  asked_ = std::move(wanted);
  return false;
}

void Interpreter::adopt(const Operation& asked, const Answer& answer) {
  const auto redirect = [&](Value& value) {
    const auto published = std::ranges::find(asked.options, value.id);
    if (!value.is(Value::Kind::Private) || published == asked.options.end()) return;
    value.kind = Value::Kind::Shared;
    value.id = answer.data.pieces()[published - asked.options.begin()].value.id;
  };
  local_.for_each_root(redirect);
  for (PrivateObject& object : local_.objects) {
    for (Piece& piece : object.bytes.pieces()) redirect(piece.value);
  }
  for (Symbol& unknown : local_.symbols) {
    redirect(unknown.recipe.left);
    redirect(unknown.recipe.right);
    for (Piece& part : unknown.recipe.parts.pieces()) redirect(part.value);
  }
}

bool Interpreter::execute_load() {
  const Value address = get(0);
  const std::int64_t size = (now().width + 7) / 8;
  std::optional<Bytes> bytes = read(address, size);
  if (!bytes) return false;
  const auto unread = [](const Piece& piece) { return piece.value.is(Value::Kind::Unknown); };
  if (std::ranges::any_of(bytes->pieces(), unread)) {
    const auto smeared = [&](const Piece& piece) { return unread(piece) && piece.value.flags != 0; };
    if (std::ranges::any_of(bytes->pieces(), smeared) && !gap(kSmeared.gap())) return false;
    for (Piece& piece : bytes->pieces()) {
      if (unread(piece)) piece.value = fresh(Domain::of_width(model::bits_in(piece.size)));
    }
    local_.objects[address.id].bytes.write(address.bits, size, *bytes);
  }
  const Value value = gather(*std::move(bytes), size);
  return yield(value.known() && now().width % 8 != 0 ? Value::of(model::wrap(value.bits, now().width)) : value);
}

bool Interpreter::execute_block() {
  const Opcode opcode = now().opcode;
  Value length = get(opcode == Opcode::Forget ? 1 : 2);
  if (!settle_if_few(length)) return false;
  if (length == Value::of(0) && opcode != Opcode::Forget) return next();
  if (opcode == Opcode::Forget || !length.known() || length.bits < 0) {
    const std::int64_t size = length.known() && length.bits > 0 ? length.bits : kToTheEnd;
    return write(get(0), size, Bytes::of(Value::unknown(), size)) && next();
  }
  std::optional<Bytes> data = Bytes{};
  if (opcode == Opcode::Copy) {
    data = read(get(1), length.bits);
  } else if (const Value byte = get(1); !byte.known() || (byte.bits != 0 && length.bits > kUnknownPlace.limit)) {
    data = Bytes::of(Value::unknown(), length.bits);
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
  const auto operation = static_cast<model::Arithmetic>(now().variant);
  if (address.is(Value::Kind::Private) && !anywhere(address)) {
    const Value old = gather(imported(local_.objects[address.id].bytes.slice(address.bits, size)), size);
    const std::optional<Value> result = compute(operation, old, get(1), width);
    return result && write(address, size, spread(*result, size)) && yield(old);
  }
  if (!address.is(Value::Kind::Shared) || anywhere(address)) return synchronize(Kind::Update);
  if (!account_for(address, size)) return false;
  Operation wanted = access(Kind::Update, address, size);
  wanted.data = Bytes::of(get(1), size);
  if (!share(wanted.data, row_supplies(address))) return false;
  const Answer* answer = ask(std::move(wanted));
  return answer && yield(gather(imported(answer->data), size));
}

bool Interpreter::execute_compare_exchange() {
  const Value address = get(0);
  const std::int64_t size = now().width / 8;
  const auto finish = [&](const Value& old, bool success) {
    frame().registers[now().result + 1] = Value::of(success ? 1 : 0);
    return yield(old);
  };
  if (address.is(Value::Kind::Private) && !anywhere(address)) {
    Bytes& memory = local_.objects[address.id].bytes;
    memory.write(address.bits, size, imported(memory.slice(address.bits, size)));
    const Value old = gather(memory.slice(address.bits, size), size);
    const std::optional<bool> equal = compare(model::Relation::Equal, old, get(1), now().width);
    return equal && (!*equal || write(address, size, spread(get(2), size))) && finish(old, *equal);
  }
  if (!address.is(Value::Kind::Shared) || anywhere(address)) return synchronize(Kind::CompareExchange);
  if (!account_for(address, size)) return false;
  Operation wanted = access(Kind::CompareExchange, address, size);
  Value expected = get(1);
  if (!settle_if_few(expected)) return false;
  wanted.operand = exported(expected);
  wanted.data = Bytes::of(get(2), size);
  if (!share(wanted.data, row_supplies(address))) return false;
  const Answer* answer = ask(std::move(wanted));
  return answer && finish(gather(imported(answer->data), size), answer->number != 0);
}

}  // namespace riffle::machine
