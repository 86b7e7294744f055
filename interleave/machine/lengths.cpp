// The length of an unknown string or container has a cap. This lists it at each line that could tell.
#include <algorithm>
#include <limits>

#include "interleave/machine/interpreter.hpp"

namespace riffle::machine {

using model::Domain;
using model::Value;

namespace {

const model::Assumed kLengths{"Unknown values", "The unknown length of a string or a container is at most {limit}.",
                              std::numeric_limits<std::int32_t>::max()};
// No memory holds more, so a test against a higher number, such as npos, does not depend on the cap.
constexpr std::int64_t kHighestTestedLength = std::int64_t{1} << 47;
// How far the handlers may have moved the length of a shared container, for it still to be told by its values.
constexpr std::int64_t kMaxGrowth = 16;

}  // namespace

bool Interpreter::may_be_longest(const Value& value) {
  if (local_.handler == Local::kCallable || !value.is(Value::Kind::Symbol)) return false;
  const Symbol& length = symbol(value);
  const Domain& values = domain(value);
  if (length.expression.applies(model::Combination::Size)) return values.high() == kLengths.limit;
  if (length.name)
    return values.high() == kLengths.limit &&
           model_.unknowns[*length.name].domain == Domain::between(0, kLengths.limit);
  return length.anchor && !length.guess() && values.low() >= 0 &&
         Domain::between(kLengths.limit - kMaxGrowth, kLengths.limit + kMaxGrowth).contains(values.high());
}

// The library models compute with lengths all the time, and tell nothing by them.
bool Interpreter::list_cap_if_used(const Value& value) {
  const auto* write = now().as_if<payload::Write>();
  const bool is_atomic = now().as_if<payload::Update>() || now().as_if<payload::CompareExchange>() ||
                         (write && write->order != model::Order::Plain);
  if (!value.is(Value::Kind::Symbol) || (!is_atomic && !model_.sites[now().site].user)) return true;
  std::vector<Value> inputs;
  roots(value, inputs);
  return std::ranges::none_of(inputs, [&](const Value& input) { return may_be_longest(input); }) || gap(kLengths.gap());
}

bool Interpreter::list_cap_if_cut(const Value& value) {
  return may_be_longest(value) ? gap(kLengths.gap()) : list_cap_if_used(value);
}

bool Interpreter::list_cap_if_tested(const Value& value, const Value& against) {
  if (!value.is(Value::Kind::Symbol)) return true;
  // Nothing is known of the count of a loop's rounds, with or without the cap.
  if (now().tests_count() && symbol(value).guess() && !against.known()) return true;
  // This is how an iterator into such a container is compared with its end.
  Value position = value;
  while (position.is(Value::Kind::Symbol) && symbol(position).expression.applies(model::Arithmetic::Add))
    position = symbol(position).expression.left;
  if (position.is(Value::Kind::Symbol) && against.same(Value::of(0))) {
    const Symbol::Expression& made = symbol(position).expression;
    if (made.source == Symbol::Source::Widened || (made.applies(model::Arithmetic::Multiply) && made.right.bits < 0))
      return true;
  }
  if (!may_be_longest(value)) return list_cap_if_used(value);
  if (now().width != 64 || now().tests_count() || may_be_longest(against) ||
      values_of(against, 64).intersect(Domain::between(kLengths.limit, kHighestTestedLength)).empty())
    return true;
  return against.known() ? gap(kLengths.gap()) : list_cap_if_used(value);
}

}  // namespace riffle::machine
