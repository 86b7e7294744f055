// Which slot of a modelled map, or which row of a store, a key selects.
#include <algorithm>
#include <array>

#include "interleave/machine/distinct_uses.hpp"
#include "interleave/machine/interpreter.hpp"
#include "interleave/model/approximation.hpp"
#include "interleave/model/library_words.hpp"

namespace riffle::machine {

using model::Domain;
using model::Value;

namespace {

/// Null until the unknown key has selected one.
const Domain* slot_taken_by(const Value& token, const Local& local, Machine& machine) {
  const Symbol::Expression picked{.source = Symbol::Source::Choice, .left = token};
  const auto choice = std::ranges::find(local.symbols, picked, &Symbol::expression);
  if (choice == local.symbols.end()) return nullptr;
  const Domain& slots = machine.domains()[choice->domain];
  return slots.single() ? &slots : nullptr;
}

const model::Narrower kKeyPicksLock{"Keys", model::Reason::SeveralObjects,
                                    "A key may pick the lock here, and one key is modelled. Give their number with "
                                    ".objects<N>() on the entry or the store."};

const model::Narrower kKeyIsTested{"Keys", model::Reason::SeveralObjects,
                                   "A key is tested here after its use, and one key is modelled. Give their number "
                                   "with .objects<N>() on the entry or the store."};

/// The symbol that this one only widens, if it does.
std::optional<Value> extended_by(const Symbol::Expression& expression) {
  const auto& parts = expression.parts.pieces();
  if (parts.size() != 1 || parts[0].offset != 0 || parts[0].from != 0) return std::nullopt;
  return parts[0].value.is(Value::Kind::Symbol) ? std::optional(parts[0].value) : std::nullopt;
}

bool is_whole_type(const Domain& values) {
  return std::ranges::any_of(std::array{8, 16, 32, 64}, [&](int width) { return values == Domain::of_width(width); });
}

}  // namespace

bool Interpreter::allow_keys_to_part() {
  return model_.keys > 1 || model_.spec.counts_keys() || gap(kKeyIsTested.gap().needing({.keys = 2}));
}

bool Interpreter::tells_of_used_key(const Value& value) {
  if (!machine_.selects_keys_ || now().opcode == model::Opcode::Key) return false;
  std::vector<Value> of_keys;
  for (const auto& [kind, key] : local_.keys) roots(key, of_keys);
  for (const Symbol& choice : local_.symbols) {
    if (choice.expression.source == Symbol::Source::Choice && choice.expression.right.known())
      roots(choice.expression.left, of_keys);
  }
  std::vector<Value> inputs;
  roots(value, inputs);
  return std::ranges::find_first_of(inputs, of_keys) != inputs.end();
}

// Intervals let any keys share an entry. That is exact for free choices, so only other keys cost an operation.
bool Interpreter::report_values_of_key(model::ObjectId kind, Value token, const Value& index) {
  while (const std::optional<Value> narrower = extended_by(symbol(token).expression)) token = *narrower;
  std::vector<Value> inputs;
  roots(token, inputs);
  const Symbol& key = symbol(token);
  const bool steps =
      key.expression.applies(model::Arithmetic::Add) || key.expression.applies(model::Arithmetic::Subtract);
  const auto is_shared = [&](const Value& input) { return symbol(input).anchor.has_value(); };
  const bool counted = steps ? std::ranges::any_of(inputs, is_shared)
                             : key.expression.source == Symbol::Source::Free && key.anchor && key.doubtful;
  const bool computed = key.guess() || key.doubtful;
  if (machine_.exact() || local_.handler == Local::kCallable || (!computed && is_whole_type(domain(token))))
    return true;
  return ask(op::ReportKey{kind, key.domain, index.bits, computed, counted}) != nullptr;
}

bool Interpreter::require_several_keys() {
  return model_.keys > 1 || !machine_.selects_keys_ || gap(kKeyPicksLock.gap().needing({.keys = 2}));
}

// Keys that the code has found to be equal select the same entry, and keys that it has found to differ do not.
Domain Interpreter::keys_left_for(const Value& token) {
  Domain left = Domain::between(0, model_.keys - 1);
  for (const Symbol& test : local_.symbols) {
    const Symbol::Expression& asked = test.expression;
    const Domain& answer = machine_.domains()[test.domain];
    if (!asked.applies(model::Relation::Equal) || !answer.single() || (asked.left != token && asked.right != token))
      continue;
    if (const Domain* taken = slot_taken_by(asked.left == token ? asked.right : asked.left, local_, machine_))
      left = answer.low() != 0 ? left.intersect(*taken) : left.without(*taken);
  }
  return left;
}

std::optional<bool> Interpreter::are_one_key(const Value& left, const Value& right) {
  const Domain* one = slot_taken_by(left, local_, machine_);
  const Domain* other = one ? slot_taken_by(right, local_, machine_) : nullptr;
  return other ? std::optional(*one == *other) : std::nullopt;
}

bool Interpreter::select_key() {
  const model::ObjectId kind = get(1).id;
  Value token = Value(get(2).kind, get(2).id, get(2).bits);  // however it was reached
  if (!split_if_listed(token)) return false;
  const auto too_many = [&](int keys) { return gap(kTooManyKeys.gap().needing({.keys = keys})); };
  const auto use = static_cast<model::KeyUse>(get(3).bits);
  const bool declared = use == model::KeyUse::InStore || cell_at(get(0), true) != nullptr;
  // A map that started empty stores and compares real keys. Once it is shared, it can do that only for known ones.
  const bool alone = get(0).is(Value::Kind::Private) || local_.handler == Local::kSetup;
  if (use == model::KeyUse::InClosedMap && !declared && (alone || !token.is(Value::Kind::Symbol)))
    return yield(Value::of(-1));
  if (token.is(Value::Kind::Private)) return publish({token});
  if (!token.is(Value::Kind::Symbol)) {
    // In a declared cell, the first keys that handlers name are the modelled ones. Elsewhere they come after those.
    const Answer* answer = ask(declared ? op::SelectKey{kind, token, 0, model_.keys}
                                        : op::SelectKey{kind, token, model_.keys, model::kMapCapacity});
    return answer && yield(Value::of(answer->number));
  }
  // Any number of keys may share the several that a spec asks for.
  if (model_.keys == 1 || model_.raised.keys > 1) {
    const int used = count_with(local_.keys, kind, {token});
    if (used > model_.keys && !too_many(used)) return false;
    add_use(local_.keys, kind, token);
    if (used > model_.keys) return yield(Value::of(0));
  }
  if (machine_.exact() && !anchor(token)) return false;
  if (machine_.exact() && symbol(token).anchor && !symbol(token).doubtful) {
    const Answer* answer = ask(op::SelectKey{kind, exported(token), 0, model_.keys});
    return answer && yield(Value::of(answer->number));
  }
  if (model_.keys == 1) return report_values_of_key(kind, token, Value::of(0)) && yield(Value::of(0));
  const Domain left = keys_left_for(token);
  if (left.empty()) return too_many(model_.keys + 1) && yield(Value::of(0));
  Value index = derive({.source = Symbol::Source::Choice, .left = token}, left);
  return split_if_few(index) && report_values_of_key(kind, token, index) && yield(index);
}

}  // namespace riffle::machine
