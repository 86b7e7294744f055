#include "interleave/semantics/predicates.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "interleave/machine/calculator.hpp"

namespace riffle::semantics {

namespace op = machine::op;
using machine::Operation;
using model::Value;

namespace {

// Each pause is 100,000 instructions.
constexpr int kMaxPauses = 100;
const model::Narrower kCases{"Cells", model::Reason::Unsupported,
                             "branches in more than {limit} ways on values that are not known", 1000};

/// What is wrong with a predicate or a row that asks for this.
std::string fault_of(const Operation& operation) {
  if (const auto* failure = operation.as_if<op::Fail>()) return "crashes: " + failure->message;
  if (operation.is<op::Note, op::Exit, op::Abandon>()) return "crashes or cannot be followed";
  if (operation.is<op::Choose>()) return "is not pure: it depends on an unknown value";
  if (operation.is<op::SelectKey>()) return "is not pure: it reads state that handlers write";
  return "is not pure: it writes or synchronizes";
}

}  // namespace

Predicates::Predicates(machine::Machine& machine, Slots& slots, PathConditions& paths, Observations& observed)
    : machine_(machine),
      slots_(slots),
      paths_(paths),
      observed_(observed),
      calculator_(std::make_unique<machine::Calculator>(machine)) {}

Predicates::~Predicates() = default;

std::optional<std::int64_t> Predicates::calculate(int callable, std::span<const Value> words,
                                                  const machine::InputObserver* observer) {
  if (observed_.broken.contains(callable) || !std::ranges::all_of(words, &Value::known)) return std::nullopt;
  std::vector<std::int64_t> bits(words.size());
  std::ranges::transform(words, bits.begin(), &Value::bits);
  return calculator_->run(machine_.model().callables[callable], bits, observer);
}

std::optional<Value> Predicates::evaluate(int callable, std::span<const Value> words, Reader& state) {
  if (observed_.broken.contains(callable)) return std::nullopt;
  if (const std::optional<std::int64_t> result = calculate(callable, words)) return Value::of(*result);
  const model::Model& model = machine_.model();
  Call call{callable, state};
  const Value result = follow(machine_.call(model.callables[callable], words), Value::of(1), call);
  return observed_.broken.contains(callable) ? std::nullopt : std::optional(result);
}

Value Predicates::fail(const Operation& at, const std::string& why, const Value& reached, Call& call) {
  const Location& place = machine_.model().sites[at.at].at;
  if (paths_.case_of(reached, true, call.state))
    observed_.broken.emplace(call.callable, place.known() ? fmt::format("{} at {}", why, place.str()) : why);
  return {};
}

bool Predicates::read_constant(const Operation& read, machine::Answer& answer, Reader& state) {
  const machine::Target& target = read.as<op::Read>().target;
  for (const SlotId slot : slots_.covering(target.address.id, target.address.bits, target.size)) {
    if (slots_.read_is_visible(slot, read.site)) return false;
    const Slot& data = slots_[slot];
    answer.data.write(data.key.second - target.address.bits, data.size,
                      model::Bytes::of(slots_.value(state.get(slot)), data.size));
  }
  return true;
}

Value Predicates::follow_each(machine::LocalId local, const Value& reached, Call& call) {
  const Operation& pending = machine_.pending(local);
  const op::Choose& choice = pending.as<op::Choose>();
  solver::Terms& terms = machine_.terms();
  std::optional<Value> result;
  for (const model::DomainId option : choice.options) {
    const Value taken = terms.within(Value::of(*choice.anchor), machine_.domains()[option]);
    if (++call.cases > kCases.limit) return fail(pending, kCases.sentence(), Value::of(1), call);
    if (taken.same(Value::of(0)) || observed_.broken.contains(call.callable)) continue;
    const Value then = follow(machine_.advance(local, {option}), terms.select(taken, reached, {}), call);
    result = result ? terms.select(taken, then, *result) : then;
  }
  return result.value_or(Value());
}

// `reached` says for which values the call gets here.
Value Predicates::follow(machine::LocalId local, const Value& reached, Call& call) {
  for (int pauses = 0;;) {
    const Operation& pending = machine_.pending(local);
    machine::Answer answer;
    if (const auto* end = pending.as_if<op::End>()) {
      if (end->result.known() || end->result.is(Value::Kind::Anchor)) return end->result;
      return fail(pending, "throws, or gives a value that is not known", reached, call);
    }
    if (const auto* choice = pending.as_if<op::Choose>(); choice && choice->anchor && machine_.exact())
      return follow_each(local, reached, call);
    if (const auto* undefined = pending.as_if<op::Exclude>()) {
      fail(pending, "overflows or divides by zero", machine_.terms().select(undefined->condition, reached, {}), call);
      answer.number = 1;
    } else if (pending.is<op::Read>()) {
      if (!read_constant(pending, answer, call.state))
        return fail(pending, "is not pure: it reads state that handlers write", reached, call);
    } else if (!pending.is<op::Pause>()) {
      return fail(pending, fault_of(pending), reached, call);
    } else if (++pauses == kMaxPauses) {
      return fail(pending, "does not return: it loops", reached, call);
    }
    local = machine_.advance(local, answer);
  }
}

}  // namespace riffle::semantics
