#include "interleave/weak_search.hpp"

#include <algorithm>

#include "interleave/model/approximation.hpp"

namespace riffle {
namespace {

using checks::Ring;
using checks::Suspicion;
using model::Gap;
using model::Reason;
using semantics::MemoryModel;

constexpr model::SpecLine kWaiver{"riffle::assume_sequential_consistency(),"};
const model::Narrower kUnfinished{
    "Memory orders", Reason::WeakMemory,
    "The memory orders {where} may allow more than interleavings do, and the search for that did not finish. It gets "
    "{limit} states, a fifth of that in a scan, and half of the time that is left. Give --max-states and --timeout to "
    "let it go on, use seq_cst, or waive this with riffle::assume_sequential_consistency().",
    kWaiver, 300'000};
const model::Narrower kTemporal{
    "Memory orders", Reason::WeakMemory,
    "The memory orders {where} may allow more than interleavings do, and a temporal property is searched only in "
    "those. Use seq_cst, or waive this with riffle::assume_sequential_consistency().",
    kWaiver};
const model::Assumed kNoLoadBuffering{
    "Memory orders",
    "There is no load buffering, as in RC11: no load reads a store that can only happen after that load."};
const model::Assumed kLibraryOrders{"Memory orders",
                                    "The library's own atomics, such as reference counts and semaphores, are seq_cst."};

constexpr std::uint64_t kShareInScan = 5;

/// Adds what the other search has met, as far as that does not depend on its having seen all runs.
void add_sightings(Observations& to, Observations from) {
  to.gaps.merge(from.gaps);
  to.assumptions.merge(from.assumptions);
  to.racing.merge(from.racing);
  to.broken.merge(from.broken);
  to.tested.merge(from.tested);
  to.holding_back.merge(from.holding_back);
  to.guessed = to.guessed || from.guessed;
}

}  // namespace

WeakSearch::WeakSearch(const model::Model& model, const std::set<Suspicion>& suspicions, const SearchOptions& options)
    : suspicions_(suspicions),
      memory_(std::ranges::count(suspicions, Ring::Cycle, &Suspicion::ring) != 0 ? MemoryModel::Widened
                                                                                 : MemoryModel::HappensBefore),
      budget_(options.budget) {
  if (options.patient) return;
  budget_.max_states =
      std::min<std::uint64_t>(budget_.max_states, kUnfinished.limit / (model.spec.scan_rules ? kShareInScan : 1));
  budget_.deadline -= (budget_.deadline - search::Budget::Clock::now()) / 2;
}

bool WeakSearch::has_news(const Exploration& weak, const Observations& observed, const Observations& sequential) {
  const auto is_new = [&](const Gap& gap) {
    return gap.reason != Reason::WeakMemory && !sequential.gaps.contains(gap);
  };
  return std::ranges::any_of(weak.witnesses, [](const auto& found) { return found.second.weak; }) ||
         std::ranges::any_of(observed.gaps, is_new) || observed.broken != sequential.broken;
}

void WeakSearch::merge(Findings& findings, Observations sequential, Exploration weak, bool has_widened) const {
  Observations& observed = findings.observed;
  // What stops this search concerns only the cards that are suspected.
  const auto is_own = [](const Gap& gap) { return gap.reason == Reason::WeakMemory; };
  const auto own = std::ranges::find_if(observed.gaps, is_own);
  const std::optional<Gap> obstacle = own != observed.gaps.end() ? std::optional(*own) : std::nullopt;
  std::erase_if(observed.gaps, is_own);
  const bool finished = !obstacle && !is_budget(weak.bounded_by) && weak.bounded_by != Bound::Violation;

  std::set<Race> races = std::ranges::includes(sequential.races, observed.races) ? sequential.races : std::set<Race>();
  if (!finished || has_widened) {
    std::swap(observed, sequential);
    observed.never_at_risk.clear();
  }
  add_sightings(observed, std::move(sequential));
  observed.races = std::move(races);
  if (memory_ == MemoryModel::Widened)
    observed.assumptions.insert({kNoLoadBuffering.sentence(), kLibraryOrders.sentence()});
  for (const auto& [ring, criteria, at, where] : suspicions_) {
    if (ring == Ring::Cycle) observed.weak_orders.insert(kTemporal.gap_at(at, criteria, where));
    if (finished) continue;
    Gap gap = obstacle.value_or(kUnfinished.gap_at(at, criteria, where));
    gap.criteria = criteria;
    observed.gaps.insert(std::move(gap));
  }

  Exploration& capture = findings.capture;
  for (auto& [concern, witness] : weak.witnesses) {
    const auto [known, added] = capture.witnesses.try_emplace(concern, witness);
    if (known->second.doubtful && !witness.doubtful) known->second = std::move(witness);
  }
  capture.states += weak.states;
  capture.transitions += weak.transitions;
  if (weak.bounded_by == Bound::Interrupt) capture.bounded_by = Bound::Interrupt;
}

}  // namespace riffle
