// What an exact machine adds to unknowns.cpp: a computed symbol gets a term over the run's variables when it is tested
// or shared. Until then it stays the thread's own, so arithmetic that decides nothing leaves no trace in the state.
#include <algorithm>
#include <limits>

#include "interleave/machine/interpreter.hpp"

namespace riffle::machine {

using model::Value;
using Source = Symbol::Source;

namespace {

bool builds_text(const Symbol::Expression& expression) {
  using enum model::Combination;
  return std::ranges::any_of(std::array{Concatenation, Letter, Decimal, Tuple},
                             [&](model::Combination how) { return expression.applies(how); });
}

/// Empty unless the expression says all that there is to know about its value.
std::vector<Value> inputs_of(const Symbol::Expression& expression, const model::Model& model) {
  std::vector<Value> inputs{expression.left, expression.right};
  for (const model::Piece& part : expression.parts.pieces()) inputs.push_back(part.value);
  const bool is_formula = expression.source == Source::Compute || expression.source == Source::Compare ||
                          expression.source == Source::CompareReals || expression.source == Source::Convert ||
                          expression.source == Source::Pack || expression.applies(model::Combination::Hash) ||
                          expression.applies(model::Combination::Size) ||
                          (model.checks_outcomes() && builds_text(expression));
  const auto is_number = [](const Value& input) { return input.known() || input.is(Value::Kind::Symbol); };
  return is_formula && std::ranges::all_of(inputs, is_number) ? inputs : std::vector<Value>();
}

}  // namespace

Value Interpreter::term_of(const Symbol::Expression& expression) {
  solver::Terms& terms = machine_.terms();
  const Value left = exported(expression.left);
  const Value right = exported(expression.right);
  const int width = expression.width;
  switch (expression.source) {
    case Source::Compute: return terms.compute(std::get<model::Arithmetic>(expression.op), left, right, width);
    case Source::Compare: return terms.compare(std::get<model::Relation>(expression.op), left, right, width);
    case Source::CompareReals:
      return terms.compare_reals(std::get<model::RealOutcomes>(expression.op), left, right, width);
    case Source::Convert:
      return terms.convert(std::get<model::Conversion>(expression.op), left, static_cast<int>(right.bits), width);
    case Source::Joined: {
      if (expression.applies(model::Combination::Hash)) return terms.hash(left);
      // An unknown function of how it is built, and from what.
      const auto mix = [&](const Value& so_far, const Value& more) {
        return terms.hash(terms.compute(model::Arithmetic::Add, so_far, more, 64));
      };
      const Value first = mix(Value::of(static_cast<int>(std::get<model::Combination>(expression.op))), left);
      if (builds_text(expression)) return mix(first, right);
      return terms.compute(model::Arithmetic::And, first, Value::of(std::numeric_limits<std::int32_t>::max()), 64);
    }
    default: break;
  }
  Bytes parts;
  for (const model::Piece& part : expression.parts.pieces())
    parts.write(part.offset, part.size, Bytes::of(exported(part.value), 8).slice(part.from, part.size));
  return terms.join(parts, width / 8);
}

bool Interpreter::express(const Value& value) {
  if (!machine_.exact() || !simplified(value).is(Value::Kind::Symbol) || symbol(value).anchor) return true;
  const std::vector<Value> inputs = inputs_of(symbol(value).expression, model_);
  for (const Value& input : inputs) {
    const bool computed = input.is(Value::Kind::Symbol) && symbol(input).guess();
    if (!(computed ? express(input) : anchor(input))) return false;
  }
  const Value made = inputs.empty() ? Value::unknown() : term_of(symbol(value).expression);
  if (made.known()) symbol(value).anchor = machine_.terms().constant(made.bits);
  if (made.is(Value::Kind::Anchor) &&
      (machine_.terms().depth(made.id) <= kDeepTerm.limit || local_.handler == Local::kCallable)) {
    symbol(value).anchor = made.id;
    symbol(value).doubtful = symbol(value).doubtful || made.as_anchor().doubtful;
  }
  return true;
}

bool Interpreter::anchor_by_parts(const Value& value) {
  if (!value.is(Value::Kind::Symbol) || !builds_text(symbol(value).expression)) return anchor(value);
  const Symbol::Expression made = symbol(value).expression;
  if (!anchor_by_parts(made.left) || !anchor_by_parts(made.right)) return false;
  const Value term = symbol(value).anchor ? Value::unknown() : term_of(made);
  if (!term.is(Value::Kind::Anchor) || term.as_anchor().doubtful) return anchor(value);
  symbol(value).anchor = term.id;
  return true;
}

// Where an expression would be widened, its term takes its place.
bool Interpreter::shorten(const Value& value) {
  if (!value.is(Value::Kind::Symbol) || !symbol(value).guess() || symbol(value).depth < Symbol::kMaxDepth) return true;
  if (!express(value)) return false;
  if (!machine_.exact() || !symbol(value).anchor) return true;
  symbol(value).expression = comes_from_pointer(value)
                                 ? Symbol::Expression{.source = Source::Widened, .left = kSomePointer}
                                 : Symbol::Expression{};
  symbol(value).depth = 0;
  return true;
}

bool Interpreter::follows_from_start(const Value& value) {
  std::vector<Value> inputs;
  roots(value, inputs);
  return machine_.exact() && std::ranges::all_of(inputs, [&](const Value& input) {
           return machine_.terms().follows_from_start(exported(input));
         });
}

bool Interpreter::exclude(const Value& condition, std::optional<model::Gap> assumption) {
  if (condition.is(Value::Kind::Unknown) || condition.same(Value::of(0))) return true;
  const Answer* answer = ask(op::Exclude{condition, assumption});
  return answer && (answer->number != 0 || abandon(std::move(assumption)));
}

// Without the solver, each reading of a clock is any time, and a sleep is nothing.
bool Interpreter::execute_clock() {
  if (!machine_.exact()) return yield(Value::of(0));
  const Answer* answer = nullptr;
  if (now().opcode == model::Opcode::Unknown) {
    const model::UnknownId reading = now().as<payload::Unknown>().unknown;
    answer = ask(op::Tick{.clock = *model_.unknowns[reading].clock, .reading = reading});
  } else if (const auto clock = static_cast<model::Clock>(get(0).bits); now().opcode == model::Opcode::Time) {
    answer = ask(op::Time{clock});
  } else {
    if (values_of(get(2), 64).high() <= 0) return next();
    if (!anchor(get(1)) || !anchor(get(2))) return false;
    answer = ask(op::Tick{.clock = clock, .since = exported(get(1)), .span = exported(get(2))});
    if (answer && answer->number == 0) return abandon(std::nullopt);
  }
  return answer && yield(from_bytes(imported(answer->data), 8));
}

// A hash is an unknown function of a text's token, whose values at the known texts are the library's.
bool Interpreter::execute_hash() {
  const Value token = get(0);
  if (token.is(Value::Kind::Symbol)) {
    if ((model_.sites[now().site].criteria & model::kScheduling) != 0 && machine_.exact() && !require_several_keys())
      return false;
    const Value hash =
        derive({.source = Source::Joined, .op = model::Combination::Hash, .left = token}, Domain::of_width(64));
    // Only its term ties it to another thread's.
    if (!machine_.exact()) symbol(hash).doubtful = true;
    if (!express(hash)) return false;
    if (!symbol(hash).anchor) symbol(hash).doubtful = true;
    return yield(hash);
  }
  if (!machine_.exact() || !token.known() || token.bits == model::kInMemory || !get(1).known()) return yield(get(1));
  solver::Terms& terms = machine_.terms();
  const Value differs = terms.within(terms.hash(token), Domain::of_width(64).without(Domain::only(get(1).bits)));
  return exclude(differs, std::nullopt) && yield(get(1));
}

}  // namespace riffle::machine
