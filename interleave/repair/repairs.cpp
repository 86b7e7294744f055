#include "interleave/repair/repairs.hpp"

#include <algorithm>

#include "interleave/repair/orders.hpp"
#include "interleave/repair/remedies.hpp"
#include "interleave/repair/stretches.hpp"
#include "interleave/search/probe.hpp"

namespace riffle::repair {
namespace {

using Kind = Concern::Kind;

// A hint must not cost much more than the verdict did.
constexpr std::uint64_t kStatesForHints = 200'000;
constexpr std::uint64_t kLeastStatesInScan = 20'000;
constexpr std::size_t kMaxStretches = 8;

bool is_goal(const spec::Declarations& spec, const Concern& concern) {
  return concern.kind == Kind::Property && spec.properties[concern.index].kind == spec::Property::Kind::Reachable;
}

bool may_be_mended(const spec::Declarations& spec, const Findings& findings, const Concern& concern) {
  if (concern.kind != Kind::Property)
    return concern.kind == Kind::Race || concern.kind == Kind::Deadlock || concern.kind == Kind::Assertion ||
           concern.kind == Kind::Outcome;
  return spec.properties[concern.index].is_safety() && findings.atomic_steps &&
         !findings.atomic_steps->witnesses.contains(concern);
}

// Counterexample-guided repair. The stretches that the trace interrupts are made atomic, and the search runs again: it
// is either clean, which checks the hint, or gives a new trace with more stretches to add.
Repair find_repair(machine::Machine& machine, semantics::Refinements refinements, const Concern& concern,
                   std::vector<Step> steps, SearchOptions& options) {
  Repair repair;
  semantics::Rules rules{.max_ops = options.max_ops};
  for (std::size_t before = 0; rules.stretches.size() < kMaxStretches; before = rules.stretches.size()) {
    for (const Stretch& stretch : stretches_to_blame(concern, steps)) {
      semantics::AtomicStretch spelled = spelled_out(machine.model(), stretch);
      if (std::ranges::count(rules.stretches, spelled) != 0) continue;
      rules.stretches.push_back(std::move(spelled));
      repair.stretches.push_back(stretch);
    }
    if (rules.stretches.size() == before) break;
    const Exploration tried = search::probe(machine, refinements, concern, rules, options.budget, options.graph.jobs);
    options.budget.max_states -= std::min(options.budget.max_states, tried.states);
    repair.checked = tried.witnesses.empty() && tried.bounded_by == Bound::None;
    if (tried.witnesses.empty()) break;
    steps = tried.witnesses.begin()->second.steps;
  }
  return repair;
}

}  // namespace

std::map<Concern, Repair> find_repairs(machine::Machine& machine, const semantics::Refinements& refinements,
                                       const Findings& findings, SearchOptions options) {
  options.budget.max_states = std::min(options.budget.max_states, kStatesForHints);
  if (machine.model().spec.scan_rules)
    options.budget.max_states = std::min(options.budget.max_states, kLeastStatesInScan + 2 * findings.capture.states);
  std::map<Concern, Repair> repairs;
  if (machine.model().checks_memory()) repairs = find_remedies(machine, refinements, findings, options);
  for (const auto& [concern, witness] : findings.capture.witnesses) {
    if (witness.doubtful || witness.excusable || options.budget.max_states == 0) continue;
    if (witness.weak && !is_goal(machine.model().spec, concern)) {
      if (Repair repair = find_stronger_orders(machine, refinements, concern, witness, options); !repair.orders.empty())
        repairs[concern] = std::move(repair);
      continue;
    }
    if (machine.model().checks_memory() || !may_be_mended(machine.model().spec, findings, concern)) continue;
    Repair repair = find_repair(machine, refinements, concern, witness.steps, options);
    // Where an assertion or a race has another cause, a stale read in its trace is a coincidence.
    const bool guess = !repair.checked && (concern.kind == Kind::Assertion || concern.kind == Kind::Race);
    if (!repair.stretches.empty() && !guess) repairs[concern] = std::move(repair);
  }
  return repairs;
}

}  // namespace riffle::repair
