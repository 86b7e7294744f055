// The part of Interpreter that checks uses of memory, and keeps loans. See model/life.hpp.
#include <fmt/core.h>

#include <algorithm>

#include "interleave/machine/interpreter.hpp"
#include "interleave/machine/tags.hpp"

namespace riffle::machine {

using model::Bytes;
using model::LifeEvent;
using model::Opcode;
using model::Value;

namespace {

const model::Narrower kAtomicLoan{
    "Lifetimes", model::Reason::Unsupported,
    "A pointer into a container or a string is put into an atomic here, and riffle loses track of when it becomes "
    "invalid. Keep it in a plain variable under a lock."};
const model::Narrower kUseOfComputedPointer{
    "Lifetimes", model::Reason::Unsupported,
    "This pointer has been computed from another one in a way that riffle cannot follow, so its object may be dead. "
    "Replace the function around it with a definition in the spec file."};
const model::Narrower kOutsideFree{
    "Lifetimes", model::Reason::Unsupported,
    "This frees shared memory that riffle did not see being allocated, so it cannot tell which uses come too late. "
    "Define the function that allocates it in the spec file, with malloc or new."};
const model::Narrower kDeathAtUnknownPlace{
    "Lifetimes", model::Reason::UnknownValue,
    "Which element this destroys or invalidates is not known. Settle the index with .args or riffle::returns."};
const model::Narrower kNestedHolders{"Lifetimes", model::Reason::Unsupported,
                                     "This points into more than {limit} optionals or variants that lie in each other, "
                                     "and riffle loses track of when it "
                                     "becomes invalid. Keep one of them behind a pointer.",
                                     Tag::kMaxInLoan};

/// The checks of one operand: its loan, its tags, and up to two parts of the memory itself.
constexpr int kChecksOfOperand = 1 + Tag::kMaxInLoan + 2;
/// Is added to `checks_done` by the check that finds a tag changed.
constexpr int kTagChanged = 0x80;

/// Replaces the terms, and leaves the tags.
void amend(Bytes& loan, const Loan& terms) { loan.write(0, Loan::kSize, terms.pack()); }

/// Which operand is the number of bytes that the instruction accesses.
std::optional<std::size_t> operand_of_length(Opcode opcode) {
  if (opcode == Opcode::Fill || opcode == Opcode::Copy) return 2;
  return opcode == Opcode::Touch ? std::optional<std::size_t>(1) : std::nullopt;
}

}  // namespace

Value Interpreter::make_loan(const Loan& loan) {
  local_.objects.push_back({*model_.loan, loan.pack()});
  return Value::own_object(local_.objects.size() - 1);
}

Value Interpreter::relend(const Value& pointer, const Value& loan) {
  if (!is_loan(loan)) return pointer;
  const Loan terms = loan_of(loan);
  Bytes bytes = local_.objects[loan.id].bytes;
  amend(bytes, {pointer, terms.lender, terms.generation, terms.lending});
  local_.objects.push_back({*model_.loan, std::move(bytes)});
  return Value::own_object(local_.objects.size() - 1);
}

// `loans` has the contents of each loan that the data points to, in order.
Bytes Interpreter::with_own_loans(Bytes data, const std::vector<Bytes>& loans) {
  auto contents = loans.begin();
  for (model::Piece& piece : data.pieces()) {
    if (contents == loans.end()) break;
    if (!piece.value.is(Value::Kind::Shared) || machine_.origin(piece.value.id) != model_.loan) continue;
    Bytes bytes = imported(*contents++);
    Loan loan = Loan::unpack(bytes);
    loan.published = piece.value;
    amend(bytes, loan);
    local_.objects.push_back({*model_.loan, std::move(bytes)});
    piece.value = Value::own_object(local_.objects.size() - 1);
  }
  return data;
}

std::optional<std::int64_t> Interpreter::on_life(const Value& address, Request request) {
  if (address.is(Value::Kind::Shared)) {
    const Answer* answer = ask(std::move(request));
    // The instruction may go on to ask for another operation of the same kind.
    answer_ = nullptr;
    return answer ? std::optional(answer->number) : std::nullopt;
  }
  PrivateObject& object = local_.objects[address.id];
  model::Life life = machine_.lives()[object.bytes.slice(model::kLifeOffset, 8).whole(8)->bits];
  Operation operation = here();
  operation.request = std::move(request);
  LifeOutcome outcome = apply(life, operation, model_, object.origin);
  if (outcome.error) stop_at(*std::move(outcome.error));
  if (outcome.error || (outcome.assumption && !gap(*outcome.assumption))) return std::nullopt;
  object.bytes.write(model::kLifeOffset, 8, Bytes::of(Value::of(machine_.lives().intern(life)), 8));
  return outcome.answer;
}

// A position that is still valid joins the current generation, so that it can move past an earlier erase.
bool Interpreter::redeem(const Value& value, std::optional<int> flags) {
  if (!is_loan(value) || !loan_of(value).lender.pointer()) return true;
  const Loan loan = loan_of(value);
  const std::optional<std::int64_t> current = on_life(loan.lender, op::Redeem{.lender = loan.lender,
                                                                              .generation = loan.generation,
                                                                              .lending = loan.lending,
                                                                              .position = loan.position(),
                                                                              .flags = flags});
  if (current && !flags && *current != loan.generation)
    amend(local_.objects[value.id].bytes, {loan.pointer, loan.lender, static_cast<int>(*current), loan.lending});
  return current.has_value();
}

// An access to shared memory at a known address and of a known length is checked by the semantics, in the same step.
// Any other check that needs an operation comes first, and `checks_done` counts those.
bool Interpreter::check_use(std::size_t operand, std::int64_t size, int flags) {
  int number = static_cast<int>(operand) * kChecksOfOperand;
  const auto once = [&](const auto& check) {
    if (local_.checks_done % kTagChanged >= ++number) return true;
    if (!check()) return false;
    local_.checks_done = static_cast<std::uint8_t>(number);
    return true;
  };
  // A tag that is not known is one that no handler has set.
  const auto keeps_value = [&](const Tag& tag) {
    const bool shared = tag.address.is(Value::Kind::Shared);
    if (local_.checks_done < kTagChanged) {
      const Answer* answer = shared ? ask(op::Read{.target = {tag.address, tag.width()}}) : nullptr;
      if (shared && !answer) return false;
      const std::optional<Value> found =
          (shared ? answer->data : local_.objects[tag.address.id].bytes.slice(tag.address.bits, tag.width()))
              .whole(tag.width());
      if (shared) answer_ = nullptr;
      if (!found || found->symbolic() || found->same(tag.expected)) return true;
      local_.checks_done += kTagChanged;
    }
    const model::ObjectId origin = shared ? machine_.origin(tag.address.id) : local_.objects[tag.address.id].origin;
    return stop_at(op::Fail{
        .message = fmt::format("a pointer or reference into {} is used, which became invalid when that was reset or "
                               "switched to another alternative",
                               model::name_in_source(model_, origin, tag.address.bits)),
        .memory_error = true,
        .doubtful = (flags & model::kMayNotUse) != 0});
  };
  if (is_loan(raw(operand))) {
    if (!once([&] { return redeem(raw(operand), flags); })) return false;
    for (const Tag& tag : tags_in(local_.objects[raw(operand).id].bytes)) {
      if (!once([&] { return keeps_value(tag); })) return false;
    }
  }
  const Value address = get(operand);
  if (!address.pointer())
    return !model_.sites[now().site].checks.life || !comes_from_pointer(address) || gap(kUseOfComputedPointer.gap());
  const auto touch = [&](std::int64_t bytes, int doubts) {
    const auto* load = now().as_if<payload::Load>();
    const op::Touch part{.target = {address, bytes, load ? load->order : model::Order::Plain}, .flags = flags | doubts};
    return once([&] { return on_life(address, part).has_value(); });
  };
  if (address.is(Value::Kind::Private) || address.offset_unknown()) return touch(size, 0);
  const std::optional<std::size_t> counted = operand_of_length(now().opcode);
  if (!counted || !get(*counted).is(Value::Kind::Symbol)) return true;
  // Of an unknown length, only the first byte is certain, and not even that if arithmetic may always give 0.
  const Value length = get(*counted);
  const Domain lengths = domain(length);
  const Symbol::Source source = symbol(length).expression.source;
  const bool computed = source == Symbol::Source::Compute || source == Symbol::Source::Widened;
  const bool may_be_none = lengths.contains(0) && (computed || symbol(length).doubtful);
  const std::int64_t most = lengths.low() < 0 ? model::kWholeObject : std::min(lengths.high(), model::kWholeObject);
  return touch(1, may_be_none ? model::kMayNotRace : 0) &&
         (most == 1 || touch(most, model::kMayNotRace | model::kMayNotUse));
}

bool Interpreter::check_uses() {
  if (now().opcode == Opcode::Copy || now().opcode == Opcode::Fill) {
    if (Value count = get(2); !split_if_few(count)) return false;
  }
  const auto length = [&](std::size_t operand) {
    return get(operand).known() && get(operand).bits >= 0 ? get(operand).bits : model::kWholeObject;
  };
  const std::int64_t size = (now().width + 7) / 8;
  switch (now().opcode) {
    case Opcode::Load: return check_use(0, size, 0);
    case Opcode::Store:
    case Opcode::Update:
    case Opcode::CompareExchange: return check_use(0, size, model::kWrites);
    case Opcode::Fill: return length(2) == 0 || check_use(0, length(2), model::kWrites);
    case Opcode::Copy: return length(2) == 0 || (check_use(0, length(2), model::kWrites) && check_use(1, length(2), 0));
    case Opcode::Touch: return length(1) == 0 || check_use(0, length(1), static_cast<int>(get(2).bits));
    case Opcode::Text:
    case Opcode::Lock:
    case Opcode::TryLock:
    case Opcode::Unlock:
    case Opcode::Enqueue:
    case Opcode::Park:
    case Opcode::Notify:
    case Opcode::Await: return check_use(0, 1, 0);
    default: return true;
  }
}

bool Interpreter::drops_loan(std::size_t operand) { return !is_loan(raw(operand)) || gap(kAtomicLoan.gap()); }

bool Interpreter::execute_touch() {
  const Value address = get(0);
  const Value size = get(1);
  if (model_.sites[now().site].checks.null && !outside(address).has_value()) return false;
  if (address.is(Value::Kind::Private) && (get(2).bits & model::kWrites) != 0) local_.objects[address.id].dated = false;
  const bool is_checked = size.is(Value::Kind::Symbol) && model_.sites[now().site].checks.any();
  if (!address.is(Value::Kind::Shared) || address.offset_unknown() || size == Value::of(0) || is_checked ||
      model_.objects[machine_.origin(address.id)].kind == model::Object::Kind::Constant)
    return next();
  return ask(op::Touch{.target = {address, size.known() && size.bits > 0 ? size.bits : model::kWholeObject,
                                  now().as<payload::Load>().order},
                       .flags = static_cast<int>(get(2).bits)}) &&
         next();
}

bool Interpreter::change_life() {
  Value address = get(0);
  if (!address.pointer())
    return (!address.symbolic() || !model_.sites[now().site].checks.null || gap(kOutsideFree.gap())) && next();
  auto event = static_cast<LifeEvent>(get(2).bits);
  Value from = get(3);
  if (address.offset_unknown() && event != LifeEvent::Free) return gap(kDeathAtUnknownPlace.gap()) && next();
  if (!from.known()) {
    from = Value::of(event == LifeEvent::Bound ? model::kWholeObject : 0);
    if (event == LifeEvent::Invalidate) event = LifeEvent::MayInvalidate;
  }
  std::int64_t size = get(1).bits;
  if (event == LifeEvent::Free) {
    const bool shared = address.is(Value::Kind::Shared);
    const std::int64_t stride =
        model_.objects[shared ? machine_.origin(address.id) : local_.objects[address.id].origin].stride;
    address = {address.kind, address.id, stride != 0 ? address.bits / stride * stride : 0};
    size = stride != 0 ? stride : model::kWholeObject;
  }
  std::vector<std::uint32_t> own;
  for (std::uint32_t id = 0; id < local_.objects.size(); ++id) {
    const Value lender = is_loan(Value::own_object(id)) ? loan_of(Value::own_object(id)).lender : Value{};
    if (lender.kind == address.kind && lender.id == address.id && lender.bits >= address.bits &&
        lender.bits < address.bits + size)
      own.push_back(id);
  }
  const bool spares = event == LifeEvent::Rehash || (event == LifeEvent::Invalidate && from.bits != 0);
  const std::optional<std::int64_t> renewal = on_life(
      address,
      op::ChangeLife{.target = {address, size}, .event = event, .from = from.bits, .borrows = spares && !own.empty()});
  if (!renewal) return false;
  // An iterator that lies before an erased element stays valid, and may later move past that place.
  for (const std::uint32_t id : *renewal < 0 ? std::vector<std::uint32_t>() : own) {
    const Loan loan = loan_of(Value::own_object(id));
    if (loan.generation == *renewal >> 8 && loan.position() < address.bits + from.bits)
      amend(local_.objects[id].bytes, {loan.pointer, loan.lender, static_cast<int>(*renewal & 0xff), loan.lending});
  }
  return next();
}

bool Interpreter::execute_loan() {
  if (now().opcode == Opcode::Relend) return yield(is_loan(raw(1)) ? relend(get(0), raw(1)) : raw(0));
  if (now().opcode == Opcode::Redeem) return redeem(raw(0), std::nullopt) && yield(get(0));
  const Value lender = get(1);
  if (!lender.pointer() || lender.offset_unknown()) return yield(raw(0));
  if (now().operands.size() > 3) {
    // A value that lies elsewhere, as a large one of an any does, has a life of its own.
    const Value expected = get(3);
    if (expected.symbolic() || get(0).kind != lender.kind || get(0).id != lender.id) return yield(raw(0));
    const Value loan = is_loan(raw(0)) ? relend(get(0), raw(0)) : make_loan({get(0)});
    return (add_tag(local_.objects[loan.id].bytes, {lender, expected}) || gap(kNestedHolders.gap())) && yield(loan);
  }
  const std::optional<std::int64_t> generation = on_life(lender, op::Lend{.lender = lender});
  return generation &&
         yield(make_loan({get(0), lender, static_cast<int>(*generation), static_cast<model::Lending>(get(2).bits)}));
}

}  // namespace riffle::machine
