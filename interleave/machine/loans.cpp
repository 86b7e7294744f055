// The part of Interpreter that checks uses of memory, and keeps loans. See model/life.hpp.
#include <algorithm>

#include "interleave/machine/interpreter.hpp"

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

}  // namespace

Value Interpreter::make_loan(const Loan& loan) {
  local_.objects.push_back({*model_.loan, loan.pack()});
  return Value::own_object(local_.objects.size() - 1);
}

Value Interpreter::relend(const Value& pointer, const Value& loan) {
  if (!is_loan(loan)) return pointer;
  const Loan terms = loan_of(loan);
  return make_loan({pointer, terms.lender, terms.generation, terms.lending});
}

// `loans` has the contents of each loan that the data points to, in order.
Bytes Interpreter::with_own_loans(Bytes data, const std::vector<Bytes>& loans) {
  auto contents = loans.begin();
  for (model::Piece& piece : data.pieces()) {
    if (contents == loans.end()) break;
    if (!piece.value.is(Value::Kind::Shared) || machine_.origin(piece.value.id) != model_.loan) continue;
    Loan loan = Loan::unpack(imported(*contents++));
    loan.published = piece.value;
    piece.value = make_loan(loan);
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
  if (!is_loan(value)) return true;
  const Loan loan = loan_of(value);
  const std::optional<std::int64_t> current = on_life(loan.lender, op::Redeem{.lender = loan.lender,
                                                                              .generation = loan.generation,
                                                                              .lending = loan.lending,
                                                                              .position = loan.position(),
                                                                              .flags = flags});
  if (current && !flags && *current != loan.generation)
    local_.objects[value.id].bytes = Loan{loan.pointer, loan.lender, static_cast<int>(*current), loan.lending}.pack();
  return current.has_value();
}

// An access to shared memory at a known address is checked by the semantics, in the same step. Any other check that
// needs an operation comes first, and `checks_done` counts those.
bool Interpreter::check_use(std::size_t operand, std::int64_t size, int flags) {
  const auto first = static_cast<std::uint8_t>(2 * operand);
  if (local_.checks_done <= first && is_loan(raw(operand))) {
    if (!redeem(raw(operand), flags)) return false;
    local_.checks_done = first + 1;
  }
  const Value address = get(operand);
  if (!address.pointer() && model_.sites[now().site].checks.life && comes_from_pointer(address))
    return gap(kUseOfComputedPointer.gap());
  if (local_.checks_done > first + 1 || !address.pointer() ||
      (address.is(Value::Kind::Shared) && !address.offset_unknown()))
    return true;
  const auto* load = now().as_if<payload::Load>();
  const op::Touch touch{.target = {address, size, load ? load->order : model::Order::Plain}, .flags = flags};
  if (!on_life(address, touch)) return false;
  if (address.is(Value::Kind::Shared)) local_.checks_done = first + 2;
  return true;
}

bool Interpreter::check_uses() {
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
  if (!address.is(Value::Kind::Shared) || address.offset_unknown() || size == Value::of(0) ||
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
      local_.objects[id].bytes =
          Loan{loan.pointer, loan.lender, static_cast<int>(*renewal & 0xff), loan.lending}.pack();
  }
  return next();
}

bool Interpreter::execute_loan() {
  if (now().opcode == Opcode::Relend) return yield(is_loan(raw(1)) ? relend(get(0), raw(1)) : raw(0));
  if (now().opcode == Opcode::Redeem) return redeem(raw(0), std::nullopt) && yield(get(0));
  const Value lender = get(1);
  if (!lender.pointer() || lender.offset_unknown()) return yield(raw(0));
  const std::optional<std::int64_t> generation = on_life(lender, op::Lend{.lender = lender});
  return generation &&
         yield(make_loan({get(0), lender, static_cast<int>(*generation), static_cast<model::Lending>(get(2).bits)}));
}

}  // namespace riffle::machine
