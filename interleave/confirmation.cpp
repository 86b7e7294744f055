#include "interleave/confirmation.hpp"

#include <algorithm>

#include "interleave/machine/operation.hpp"
#include "interleave/model/approximation.hpp"
#include "interleave/replay.hpp"

namespace riffle {
namespace {

using model::Gap;
using model::Reason;

const model::Narrower kStatesWithSolver{
    "Unknown values", Reason::Budget,
    "The search for every value of the unknowns did not finish. It gets {limit} states, a like amount of the solver's "
    "work, and half of the time that is left. Give --max-states and --timeout to let it go on, or narrow the values.",
    200'000};
constexpr std::uint64_t kEffort = 100'000'000;
// A counterexample that the solver cannot confirm may still be refuted, but seldom is.
constexpr std::uint64_t kShareForRefutation = 40;
// A scan has many subjects to get through.
constexpr std::uint64_t kShareInScan = 4;

bool stays_doubtful(const Step& step) { return step.widens && step.note != machine::kWidened.sentence(); }

bool is_open_to_solver(const Gap& gap) { return gap.reason == Reason::UnknownValue; }

std::vector<const Exploration*> searches_of(const Findings& findings) {
  std::vector all{&findings.capture};
  if (findings.atomic_steps) all.push_back(&*findings.atomic_steps);
  return all;
}

bool ran_out(const Findings& findings) {
  return std::ranges::any_of(searches_of(findings), [](const Exploration* search) {
    return is_budget(search->bounded_by) || is_budget(search->temporal_bounded_by);
  });
}

const Witness* witness_in(const Exploration& search, const Concern& concern) {
  const auto found = search.witnesses.find(concern);
  return found == search.witnesses.end() ? nullptr : &found->second;
}

/// Makes each counterexample with a guess doubtful, unless it `is_confirmed`.
template <class Test>
void doubt_guesses(Findings& findings, Test is_confirmed) {
  const auto doubt = [&](Exploration& search, bool atomic_steps) {
    for (auto& [concern, witness] : search.witnesses) {
      const auto guess = std::ranges::find_if(witness.steps, &Step::guesses);
      if (witness.doubtful || guess == witness.steps.end() || is_confirmed(concern, witness, atomic_steps)) continue;
      witness.doubtful = guess->widens = guess->unsolved = true;
      guess->note = kStatesWithSolver.sentence();
    }
  };
  doubt(findings.capture, false);
  if (findings.atomic_steps) doubt(*findings.atomic_steps, true);
}

/// Takes the firm witnesses of `from` that `takes` allows, given the one that they would replace.
template <class Test>
void adopt(Findings& into, const Findings& from, Test takes) {
  for (const auto& [concern, witness] : from.capture.witnesses) {
    if (witness.unconfirmed() || !takes(witness_in(into.capture, concern))) continue;
    into.capture.witnesses[concern] = witness;
    into.repairs.erase(concern);
    if (from.repairs.contains(concern)) into.repairs[concern] = from.repairs.at(concern);
    if (!from.atomic_steps) continue;
    if (!into.atomic_steps) into.atomic_steps.emplace();
    if (const Witness* stepwise = witness_in(*from.atomic_steps, concern)) {
      into.atomic_steps->witnesses[concern] = *stepwise;
    } else if (!is_budget(from.atomic_steps->bounded_by)) {
      into.atomic_steps->witnesses.erase(concern);
    }
  }
  if (!from.atomic_steps || !into.atomic_steps) return;
  for (const auto& [concern, witness] : from.atomic_steps->witnesses) {
    if (!witness.unconfirmed() && takes(witness_in(*into.atomic_steps, concern)))
      into.atomic_steps->witnesses[concern] = witness;
  }
}

}  // namespace

Confirmation::Confirmation(const model::Model& model, const SearchOptions& options)
    : whole_budget_(options.budget), budget_(options.budget), wanted_(true) {
  limit(model, options, 1);
  // A scan has its own limit on states.
  if (model.spec.scan_rules) budget_.max_states = whole_budget_.max_states;
}

Confirmation::Confirmation(const model::Model& model, const Findings& first, const SearchOptions& options)
    : whole_budget_(options.budget), budget_(options.budget) {
  bool promising = false;
  for (const Exploration* search : searches_of(first)) {
    if (is_budget(search->bounded_by) && search->bounded_by != Bound::MaxStates) return;
    for (const auto& [concern, witness] : search->witnesses) {
      if (!witness.unconfirmed() || !first.observed.guessed) continue;
      enough_.insert(concern);
      promising = promising || std::ranges::none_of(witness.steps, stays_doubtful);
    }
  }
  const bool leaves_values = std::ranges::any_of(first.observed.gaps, is_open_to_solver);
  wanted_ = leaves_values || !enough_.empty();
  if (leaves_values) enough_.clear();
  limit(model, options, leaves_values || promising ? 1 : kShareForRefutation);
  // The cards about memory are searched afterwards.
  if (!options.patient) budget_.deadline -= (budget_.deadline - search::Budget::Clock::now()) / 2;
}

void Confirmation::limit(const model::Model& model, const SearchOptions& options, std::uint64_t share) {
  if (options.patient) return;
  if (model.spec.scan_rules) share *= kShareInScan;
  max_effort_ = kEffort / share;
  budget_.max_states = std::min<std::uint64_t>(budget_.max_states, kStatesWithSolver.limit / share);
}

Findings Confirmation::without_solver(Findings first) {
  doubt_guesses(first, [](const Concern&, const Witness&, bool) { return false; });
  return first;
}

Findings Confirmation::merge(const model::Model& model, Findings first, Findings second) const {
  if (!ran_out(second) && (enough_.empty() || second.capture.bounded_by != Bound::Violation)) {
    // Intervals can count the rounds of a loop up to a free bound, which the solver is not given.
    adopt(second, first, [](const Witness* own) { return own && own->doubtful; });
    return second;
  }
  adopt(first, second, [](const Witness* own) { return !own || own->unconfirmed(); });
  first.observed.assumptions.merge(second.observed.assumptions);
  if (!ran_out(second)) return first;
  // One schedule is far less work than all of them.
  search::Budget rest = whole_budget_;
  rest.deadline -= (rest.deadline - search::Budget::Clock::now()) / 2;
  doubt_guesses(first, [&](const Concern& concern, const Witness& witness, bool atomic_steps) {
    return confirms(model, concern, witness, atomic_steps, rest);
  });
  std::set<Gap> gaps;
  for (Gap gap : first.observed.gaps) {
    if (is_open_to_solver(gap)) {
      gap.reason = Reason::Budget;
      gap.message = kStatesWithSolver.sentence();
    }
    gaps.insert(std::move(gap));
  }
  first.observed.gaps = std::move(gaps);
  if (second.capture.bounded_by == Bound::Interrupt) first.capture.bounded_by = Bound::Interrupt;
  return first;
}

}  // namespace riffle
