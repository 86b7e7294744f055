#include "interleave/semantics/path_conditions.hpp"

#include <algorithm>

namespace riffle::semantics {

using model::Domain;
using model::Value;
using solver::Fact;
using solver::Feasible;

namespace {

const model::Wider kReals{"Unknown values",
                          "It needs floating arithmetic on unknown values to come out in a way that no sample did."};
const model::Wider kUnsolved{"Unknown values",
                             "The solver gave up, after {limit} units of effort, on whether any values lead here. "
                             "Narrow them with riffle::between.",
                             solver::kEffortPerQuestion, model::Reason::Budget};
const model::Wider kOutsideNumber{
    "Unknown values",
    "It needs a function with no body to give a particular number. Say what that function "
    "can give, with riffle::returns or a .transition row."};
const model::Wider kInexactValue{"Unknown values", "It rests on a value that riffle could not follow exactly."};

}  // namespace

PathConditions::PathConditions(machine::Machine& machine, Slots& slots, const std::function<void()>& check_budget)
    : machine_(machine), slots_(slots), check_budget_(check_budget) {
  paths_.intern({});
}

Domain PathConditions::values_meaning(bool truth) {
  return truth ? Domain::of_width(64).without(Domain::only(0)) : Domain::only(0);
}

std::optional<model::Gap> PathConditions::doubt_of(Feasible feasible) {
  if (feasible == Feasible::Unconfirmed) return kReals.gap();
  return feasible == Feasible::Unsolved ? std::optional(kUnsolved.gap()) : std::nullopt;
}

Domain PathConditions::values_of(const model::Anchor& anchor, Reader& state) {
  const Path& path = about(anchor.term, state);
  const auto known = std::ranges::find(path, anchor.term, &Fact::term);
  const auto& domains = machine_.domains();
  return domains[anchor.domain].intersect(known == path.end() ? machine_.terms().range(anchor.term)
                                                              : domains[known->values]);
}

Feasible PathConditions::allows(const model::Anchor& anchor, const Domain& values, Reader& state) {
  const Domain before = values_of(anchor, state);
  const Domain after = before.intersect(values);
  if (after.empty()) return Feasible::No;
  if (after == before || !machine_.exact()) return Feasible::Yes;
  return machine_.solver().check(all(state), {anchor.term, machine_.domains().intern(after)}, check_budget_);
}

void PathConditions::narrow(const model::Anchor& anchor, const Domain& values, WorkingState& state) {
  const Fact fact{anchor.term, machine_.domains().intern(values_of(anchor, state).intersect(values))};
  Path path = about(anchor.term, state);
  std::erase_if(path, [&](const Fact& earlier) { return earlier.term == fact.term; });
  path.insert(std::ranges::lower_bound(path, fact), fact);
  state.set(slot_for(anchor.term), slots_.content(Value::of(paths_.intern(path))));
}

std::optional<Case> PathConditions::case_of(const Value& truth, bool answer, Reader& state) {
  if (truth.known()) return (truth.bits != 0) == answer ? std::optional(Case()) : std::nullopt;
  const model::Anchor anchor = truth.as_anchor();
  const Feasible feasible = allows(anchor, values_meaning(answer), state);
  if (feasible == Feasible::No) return std::nullopt;
  const Domain values = values_of(anchor, state).intersect(values_meaning(answer));
  return Case{Fact{anchor.term, machine_.domains().intern(values)},
              anchor.doubtful                                                  ? kInexactValue.gap()
              : machine_.terms().depends_on(truth, model::Provenance::Outside) ? kOutsideNumber.gap()
                                                                               : doubt_of(feasible)};
}

Value PathConditions::shown(const Value& value) {
  if (!shown_values || !value.is(Value::Kind::Anchor) || value.as_anchor().doubtful) return value;
  const solver::Terms& terms = machine_.terms();
  for (const model::TermId leaf : terms.leaves(value.id))
    shown_values->try_emplace(leaf, solver::plainest_of(terms.range(leaf)));
  return Value::of(terms.evaluate(value.id, *shown_values));
}

}  // namespace riffle::semantics
