#include <algorithm>
#include <array>
#include <limits>

#include "interleave/machine/modelled_keys.hpp"
#include "interleave/semantics/executor.hpp"
#include "interleave/semantics/slot_bytes.hpp"

namespace riffle::semantics {

using model::Domain;
using model::Relation;
using model::Value;

namespace {

// A thread that keeps storing unknowns gets no more anchors, or it would never see a state twice.
const model::Wider kAnchorsInLoop{
    "Unknown values",
    "Readers may disagree on an unknown value that a loop or a worker stores, once it has stored {limit} at that line.",
    2};
const model::Wider kAnchorsAtOnce{
    "Unknown values", "Readers may disagree on the unknown values that one line shares, after the first {limit}.", 32};
const model::Wider kVariablesInLoop{
    "Unknown values", "The solver is given only the first {limit} unknown values or times from one line of a loop.", 8};
const model::Wider kEquivalentKeys{"Keys", "It needs a map to take two keys that differ in a field for one."};
const model::Assumed kWallClock{"Unknown values", "The wall clock is not set back."};

/// How many keys give each set of values one, by first fit.
int keys_needed(const std::vector<Domain>& sets) {
  std::vector<Domain> keys;
  for (const Domain& values : sets) {
    const auto fit = std::ranges::find_if(keys, [&](const Domain& key) { return !key.intersect(values).empty(); });
    if (fit != keys.end()) *fit = fit->intersect(values);
    if (fit == keys.end()) keys.push_back(values);
  }
  return static_cast<int>(keys.size());
}

/// Whether an unknown key may be unable to equal another key. Known keys have entries of their own.
bool may_differ(const std::vector<Domain>& sets) {
  return std::ranges::any_of(sets, [&](const Domain& unknown) {
    return !unknown.single() && std::ranges::any_of(sets, [&](const Domain& other) {
      return other.single() ? !unknown.contains(other.low()) : other != unknown;
    });
  });
}

}  // namespace

/// Splits a shared unknown with few values into one case for each.
Value Executor::concretize_if_few(const Value& value, std::uint64_t most) {
  if (!value.is(Value::Kind::Anchor)) return value;
  const model::Anchor anchor = value.as_anchor();
  const Domain possible = action_.paths.values_of(anchor, action_.state);
  if (possible.empty() || !possible.few(most)) return value;
  std::vector<Domain> options;
  for (const std::int64_t one : possible.values()) options.push_back(Domain::only(one));
  const std::optional<Action::Decision> decision = action_.decide(anchor, options);
  if (!decision) return value;
  if (!decision->forced && anchor.doubtful) guess();
  return Value::of(options[decision->option].low());
}

Value Executor::settled_in(const Slot& slot, const Value& value) {
  const auto has_labels = [&](int index) { return model_.cells[action_.instance(index).cell].type.is_label(); };
  const std::uint64_t most = std::ranges::any_of(slot.instances, has_labels) ? Domain::kFew : Domain::kVeryFew;
  return value.is(Value::Kind::Anchor)
             ? value_for(slot, model::Bytes::of(concretize_if_few(value, most), slot.size), terms())
             : value;
}

void Executor::guess() {
  action_.doubt();
  world_.observed().guessed = true;
}

/// Goes both ways if either is unknown. Empty if neither way agrees with what is known.
std::optional<bool> Executor::equal(const Value& left, const Value& right) {
  if (left.is(Value::Kind::Anchor) && right.is(Value::Kind::Anchor) && left.id == right.id) return true;
  if (!left.symbolic() && !right.symbolic()) return left.same(right);
  const bool to_constant = left.known() || right.known();
  const Value tested = !to_constant ? terms().compare(Relation::Equal, left, right) : left.known() ? right : left;
  if (tested.known()) return tested.bits != 0;
  if (!tested.is(Value::Kind::Anchor)) {
    guess();
    return choices_.pick(2) == 0;
  }
  const Domain same = Domain::only(!to_constant ? 1 : left.known() ? left.bits : right.bits);
  const auto decision = action_.decide(tested.as_anchor(), std::array{same, Domain::of_width(64).without(same)});
  if (!decision) return std::nullopt;
  if (!decision->forced && tested.as_anchor().doubtful) guess();
  return decision->option == 0;
}

/// False if the value cannot be so. One that is not followed can be anything.
bool Executor::require(const Value& truth, bool answer) {
  if (truth.is(Value::Kind::Anchor))
    return action_.decide(truth.as_anchor(), std::array{PathConditions::values_meaning(answer)}).has_value();
  if (!truth.known()) action_.doubt();
  return !truth.known() || (truth.bits != 0) == answer;
}

Executor::Result Executor::execute(const op::Choose& choice) {
  auto& domains = world_.machine().domains();
  model::DomainId left = 0;
  if (choice.anchor) {
    std::vector<Domain> options;
    for (const model::DomainId option : choice.options) options.push_back(domains[option]);
    const std::optional<Action::Decision> decision = action_.decide(*choice.anchor, options);
    if (!decision) return std::nullopt;
    left = domains.intern(action_.paths.values_of(*choice.anchor, action_.state).intersect(options[decision->option]));
    if (decision->forced) return Answer{left};
  } else {
    left = choice.options[choices_.pick(choice.options.size())];
  }
  if (choice.doubtful) action_.doubt();
  if (choice.guesses || (choice.anchor && choice.anchor->doubtful && choice.why_wider.empty()))
    world_.observed().guessed = true;
  tell_monitors(&Monitor::after_choice, choice.name, left);
  narrator_.chose(choice, left);
  return Answer{left};
}

/// Unknown, once the thread has made too many at this site.
Value Executor::new_variable(solver::Variable variable) {
  const bool loops = !action_.setting_up() && action_.operation->in_loop;
  const bool recurs = !action_.setting_up() && action_.repeats();
  const model::Wider& most = recurs || (loops && !world_.machine().exact()) ? kAnchorsInLoop
                             : loops                                        ? kVariablesInLoop
                                                                            : kAnchorsAtOnce;
  variable.maker = sharer();
  // An input has one name however the thread gets to it.
  variable.place = action_.operation->is<op::Draw>() ? ~std::int64_t{*variable.name} : action_.operation->site;
  const std::optional<std::int64_t> ordinal = next_ordinal(SlotKind::Anchors, variable.place, most.limit);
  if (!ordinal) return Value::unknown();
  variable.ordinal = *ordinal;
  return terms().variable(variable);
}

Executor::Result Executor::execute(const op::Share& share) {
  // Without the solver each anchor carries its own values, and so equal ordinals can share a slot.
  const bool exact = world_.machine().exact();
  const Value made =
      new_variable(exact ? solver::Variable{.domain = share.values, .name = share.name, .provenance = share.provenance}
                         : solver::Variable{.domain = terms().intern(Domain::of_width(64))});
  if (!made.is(Value::Kind::Anchor)) {
    world_.observed().guessed = true;
    return Answer{-1};
  }
  if (exact && !share.doubtful) narrator_.named(made.as_anchor());
  return Answer{made.id};
}

// What the subject's own threads get from outside is no input of a call.
Executor::Result Executor::execute(const op::Draw& draw) {
  if (!action_.constructs() && !world_.makes_call(action_.thread)) return Answer{0};
  const model::Unknown& unknown = model_.unknowns[draw.name];
  const Value made =
      new_variable({.domain = terms().intern(unknown.domain), .name = draw.name, .provenance = unknown.provenance});
  if (!made.is(Value::Kind::Anchor)) return Answer{0};
  model::Anchor anchor = made.as_anchor();
  anchor.doubtful = !unknown.doubt.empty();
  if (!anchor.doubtful && unknown.type.is_number()) narrator_.named(anchor);
  return Answer{1, model::Bytes::of(Value::of(anchor), 8)};
}

Executor::Result Executor::execute(const op::Exclude& exclusion) {
  const bool possible = action_.paths.case_of(exclusion.condition, true, action_.state).has_value();
  if (possible && exclusion.assumption) action_.note(*exclusion.assumption);
  return Answer{!possible || require(exclusion.condition, false) ? 1 : 0};
}

// The earliest time at which a wait can have begun allows the most, so that needs no variable of its own.
Executor::Result Executor::execute(const op::Time& time) {
  return Answer{1, model::Bytes::of(action_.get(slots_.of(SlotKind::Clock, static_cast<int>(time.clock))), 8)};
}

Executor::Result Executor::execute(const op::Tick& tick) {
  const SlotId clock = slots_.of(SlotKind::Clock, static_cast<int>(tick.clock));
  const Domain times = Domain::between(0, std::numeric_limits<std::int64_t>::max());
  const Value now = new_variable({.domain = terms().intern(times), .name = tick.reading, .is_time = true});
  if (!now.is(Value::Kind::Anchor)) {
    if (!tick.reading) action_.note(kVariablesInLoop.gap());
    return Answer{1, model::Bytes::of(now, 8)};
  }
  if (model::can_be_set(tick.clock)) world_.observed().assumptions.insert(kWallClock.sentence());
  const Value waited = terms().compute(model::Arithmetic::Subtract, now, tick.since, 64);
  if (!require(terms().compare(Relation::Less, now, action_.get(clock)), false) ||
      !require(terms().compare(Relation::Less, waited, tick.span), false))
    return Answer{0};
  action_.set(clock, now);
  if (tick.reading) narrator_.named(now.as_anchor());
  return Answer{1, model::Bytes::of(now, 8)};
}

Value Executor::index_of_key(model::ObjectId map_kind, const Value& key) {
  return machine::index_of_key(terms(), map_kind, model_.keys, key);
}

// An unknown key comes as the term for its index.
Executor::Result Executor::execute(const op::SelectKey& select) {
  const auto too_many = [&](std::int64_t needed) {
    action_.note(machine::kTooManyKeys.gap().needing({.keys = static_cast<int>(needed)}),
                 model_.sites[action_.operation->site].criteria);
    action_.doubt();  // two keys that differ now share an entry
  };
  if (select.key.is(Value::Kind::Anchor)) {
    std::vector<Domain> options;
    for (const std::int64_t first : {std::int64_t{0}, select.limit + 1}) {
      for (std::int64_t index = 0; index < select.limit; ++index) options.push_back(Domain::only(first + index));
    }
    const auto decision = action_.decide(select.key.as_anchor(), options);
    if (!decision) too_many(select.limit + 1);
    const auto option = static_cast<std::int64_t>(decision ? decision->option : 0);
    if (option >= select.limit) action_.note(kEquivalentKeys.gap());
    if (decision && !decision->forced && select.limit > 1)
      narrator_.chose({.topic = op::Choose::Topic::Key}, terms().intern(Domain::only(option % select.limit)));
    return Answer{option % select.limit};
  }
  // A known key keeps the number that it first gets for the whole search, so the answer is the same in every state.
  std::vector<Value>& keys = world_.refinements().known_keys[select.map_kind];
  const std::int64_t index = select.first + (std::ranges::find(keys, select.key) - keys.begin());
  if (index - select.first == std::ssize(keys) && keys.size() < model::kMapCapacity) keys.push_back(select.key);
  if (index >= select.limit) too_many(index + 1);
  if (index >= model_.keys || !select.key.known()) return Answer{std::min(index, select.limit - 1)};
  if (!world_.machine().exact()) {
    execute(op::ReportKey{select.map_kind, terms().intern(Domain::only(select.key.bits)), index});
  } else if (!action_.decide(index_of_key(select.map_kind, select.key).as_anchor(), std::array{Domain::only(index)})) {
    // Of several keys, another run has left this one free.
    if (model_.keys > 1) return std::nullopt;
    too_many(2);
  }
  return Answer{index};
}

// Where keys must differ, their number is raised. Where they may, the solver has to confirm a counterexample.
Executor::Result Executor::execute(const op::ReportKey& report) {
  std::set<model::DomainId>& seen = world_.refinements().key_values[report.map_kind];
  seen.insert(report.values);
  std::vector<Domain> sets;
  for (const model::DomainId values : seen) sets.push_back(terms().domain(values));
  if (!report.computed && !may_differ(sets)) return Answer{};
  world_.observed().guessed = true;
  narrator_.chose({.topic = op::Choose::Topic::Key, .guesses = true}, terms().intern(Domain::only(report.index)));
  const int needed = std::clamp(keys_needed(sets), report.counted ? 2 : 1, model::kMaxRaised);
  if (needed > model_.keys && !model_.spec.counts_keys())
    action_.note(machine::kTooManyKeys.gap().needing({.keys = needed}), model_.sites[action_.operation->site].criteria);
  return Answer{};
}

}  // namespace riffle::semantics
