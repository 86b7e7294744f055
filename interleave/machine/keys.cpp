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

/// Where in a key a trait is.
enum class Where : std::uint8_t { Front, Back, Text, Number, Field, FirstFields };
constexpr std::size_t kMaxLetters = 24;
// A comparator may ignore case.
constexpr std::int64_t kLowerCase = 0x20;

const model::Narrower kKeyPicksLock{"Keys", model::Reason::SeveralObjects,
                                    "A key may pick the lock here, and one key is modelled. Give their number with "
                                    ".objects<N>() on the entry or the store."};

const model::Narrower kKeyIsTested{"Keys", model::Reason::SeveralObjects,
                                   "A key is tested here after its use, and one key is modelled. Give their number "
                                   "with .objects<N>() on the entry or the store."};

/// Its presence says that the key has been used with that kind of map.
Symbol::Expression use_of(const Value& token, model::ObjectId kind) {
  return {.source = Symbol::Source::Choice, .left = token, .right = Value::of(std::int64_t{kind} + 1)};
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

std::vector<KeyTrait> Interpreter::traits_of_key(const Value& token) {
  std::vector<KeyTrait> traits;
  const auto add = [&](Where where, std::uint64_t which, const Value& value) {
    if (value.known() || value.is(Value::Kind::Symbol))
      traits.push_back({static_cast<std::int64_t>(model::hash_of(where, which) >> 8 | 1), simplified(value),
                        where == Where::Field || where == Where::FirstFields});
  };
  std::deque<Value> parts = parts_of_text(token);
  for (const Where end : {Where::Front, Where::Back}) {
    for (std::size_t at = 0; at < std::min(kMaxLetters, parts.size()) && parts[at].known(); ++at)
      add(end, at, Value::of(parts[at].bits | kLowerCase));
    std::ranges::reverse(parts);
  }
  // Between the same letters, equal keys have equal texts or numbers.
  if (const auto hole = std::ranges::find_if_not(parts, &Value::known);
      std::ranges::count(parts, false, &Value::known) == 1 && hole->is(Value::Kind::Symbol)) {
    const Value text = std::exchange(*hole, Value::unknown());
    std::uint64_t letters = 0;
    for (const Value& part : parts) letters = model::hash_of(letters, part.kind, part.bits);
    if (symbol(text).expression.applies(model::Combination::Decimal)) {
      add(Where::Number, letters, symbol(text).expression.left);
    } else if (text != token) {
      add(Where::Text, letters, text);
    }
  }
  // A tuple is built from the left, a field at a time. One of no depth is a part of a text, which others may equal.
  const auto is_tuple = [&](const Value& value) {
    return value.is(Value::Kind::Symbol) && symbol(value).expression.applies(model::Combination::Tuple) &&
           symbol(value).depth > 0;
  };
  std::uint64_t field = 0;
  for (Value rest = token; is_tuple(rest); ++field) {
    add(Where::Field, field, symbol(rest).expression.right);
    rest = symbol(rest).expression.left;
    if (!is_tuple(rest)) add(Where::FirstFields, field, rest);
  }
  return traits;
}

std::uint64_t Interpreter::form_of(const Value& value) {
  const Value now_known = simplified(value);
  if (now_known.known()) return model::hash_of(now_known.bits);
  if (!value.is(Value::Kind::Symbol) || !symbol(value).guess()) return 0;
  const Symbol::Expression& made = symbol(value).expression;
  const auto* operation = std::get_if<model::Arithmetic>(&made.op);
  std::uint64_t form = model::hash_of(made.source, operation ? static_cast<int>(*operation) : -1, form_of(made.left),
                                      form_of(made.right));
  for (const model::Piece& part : made.parts.pieces())
    form = model::hash_of(form, part.offset, part.size, part.from, form_of(part.value));
  return form;
}

bool Interpreter::may_be_new_key(const Value& value) {
  if (!value.is(Value::Kind::Symbol)) return false;
  std::vector<Value> inputs;
  roots(value, inputs);
  const bool is_computed = symbol(value).guess();
  const Symbol::Expression& made = symbol(value).expression;
  const bool steps = made.applies(model::Arithmetic::Add) || made.applies(model::Arithmetic::Subtract);
  return std::ranges::any_of(inputs, [&](const Value& input) {
    const Symbol& root = symbol(input);
    const bool is_shared_result = root.anchor && root.doubtful && (is_computed || made.source == Symbol::Source::Free);
    // A test that intervals do not follow may have kept it apart from another thread's key.
    return root.guessed || is_shared_result || (steps && root.anchor) ||
           (root.name && model_.unknowns[*root.name].clock);
  });
}

// Intervals let any keys share an entry. That is exact for free choices, so only other keys cost an operation.
bool Interpreter::report_values_of_key(model::ObjectId kind, Value token, const Value& index) {
  if (machine_.exact() || local_.handler == Local::kCallable) return true;
  while (const model::Piece* narrower = extended_part(token)) token = narrower->value;
  const Symbol& key = symbol(token);
  const bool is_shifted =
      (key.expression.applies(model::Arithmetic::Add) || key.expression.applies(model::Arithmetic::Subtract)) &&
      key.expression.right.known() && form_of(key.expression.left) == 0;
  std::uint64_t form = is_shifted || !key.guess() ? 0 : model::hash_of(form_of(token), key.domain);
  op::ReportKey report{kind, key.domain, index.bits, key.guess() || key.doubtful, may_be_new_key(token)};
  for (const auto& [place, value, may_be_ignored] : traits_of_key(token)) {
    // Parts that can be 1 can all equal each other, so their ranges need not tell forms apart.
    const bool is_free = !value.known() && form_of(value) == 0 && is_whole_type(domain(value).unite(Domain::only(0)));
    const model::DomainId range = value.known() || domain(value).contains(1) ? 0 : symbol(value).domain + 1;
    if (!is_free) form = model::hash_of(form, place, form_of(value), range);
    report.computed = report.computed || (!value.known() && symbol(value).guess());
    report.counted = report.counted || may_be_new_key(value);
  }
  report.computed = report.computed || report.counted;
  if (!report.computed && form == 0 && is_whole_type(domain(token))) return true;
  // Where its values do not tell which keys it can equal, two numbers that only keys of its form have stand for them.
  if (const auto stand_in = static_cast<std::int64_t>(form >> 2); form != 0)
    report.values = machine_.domains().intern(Domain::between(stand_in, stand_in + 1));
  return ask(report) != nullptr;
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
  // Each map has its own keys, so the entries that two select in different maps say nothing of them.
  const auto is_of_both = [&](const Symbol& use) {
    Symbol::Expression same = use.expression;
    if (same.source != Symbol::Source::Choice || same.left != left || same.right == Value{}) return false;
    same.left = right;
    return std::ranges::count(local_.symbols, same, &Symbol::expression) != 0;
  };
  return other && std::ranges::any_of(local_.symbols, is_of_both) ? std::optional(*one == *other) : std::nullopt;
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
  if (machine_.exact() && !anchor_by_parts(token)) return false;
  if (machine_.exact() && symbol(token).anchor && !symbol(token).doubtful) {
    std::vector<KeyTrait> traits = traits_of_key(token);
    for (KeyTrait& trait : traits) {
      trait.value = exported(trait.value);
      // Only a map that started empty goes by its comparator.
      trait.may_be_ignored = trait.may_be_ignored && use == model::KeyUse::InClosedMap;
    }
    std::erase_if(traits, [](const KeyTrait& trait) { return trait.value.is(Value::Kind::Unknown); });
    const Value index = index_of_key(machine_.terms(), kind, model_.keys, exported(token), traits);
    const Answer* answer = ask(op::SelectKey{kind, index, 0, model_.keys});
    return answer && yield(Value::of(answer->number));
  }
  if (model_.keys == 1) return report_values_of_key(kind, token, Value::of(0)) && yield(Value::of(0));
  const Domain left = keys_left_for(token);
  if (left.empty()) return too_many(model_.keys + 1) && yield(Value::of(0));
  derive(use_of(token, kind), Domain::only(0));
  Value index = derive({.source = Symbol::Source::Choice, .left = token}, left);
  return split_if_few(index) && report_values_of_key(kind, token, index) && yield(index);
}

}  // namespace riffle::machine
