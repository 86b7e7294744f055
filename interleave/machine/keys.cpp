// Which slot of a modelled map, or which row of a store, a key selects.
#include <algorithm>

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

}  // namespace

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
    if (used > model_.keys || model_.keys == 1) return yield(Value::of(0));
  }
  if (machine_.exact() && !anchor(token)) return false;
  if (machine_.exact() && symbol(token).anchor && !symbol(token).doubtful) {
    const Answer* answer = ask(op::SelectKey{kind, exported(token), 0, model_.keys});
    return answer && yield(Value::of(answer->number));
  }
  const Domain left = keys_left_for(token);
  if (left.empty()) return too_many(model_.keys + 1) && yield(Value::of(0));
  Value index = derive({.source = Symbol::Source::Choice, .left = token}, left);
  return split_if_few(index) && yield(index);
}

}  // namespace riffle::machine
