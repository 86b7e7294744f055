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
                                    "The library's own atomics, such as reference counts and semaphores, are seq_cst. "
                                    "A notify synchronizes with the threads that it wakes, and a thread that goes to "
                                    "sleep on an atomic looks at its latest value."};

constexpr std::uint64_t kShareInScan = 5;
constexpr int kRounds = 3;
constexpr std::uint64_t kStatesToDoubleCheck = 2'000;
constexpr std::uint64_t kStatesOfDoubleCheck = 10'000;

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

class WeakSearch {
 public:
  WeakSearch(const std::set<Suspicion>& suspicions, semantics::Refinements& refinements, Findings& findings,
             const SearchAgain& search, search::Budget budget)
      : suspicions_(suspicions),
        refinements_(refinements),
        findings_(findings),
        search_(search),
        budget_(std::move(budget)),
        earlier_(findings.observed) {}

  /// Whether it finds anything new. It leaves the findings as they were.
  bool double_check() && {
    const std::set<int> raced = refinements_.raced;
    const Exploration searched = search_({.memory = MemoryModel::Weak, .keeps_histories_short = true}, budget_, {});
    const bool has_news = !new_concerns_in(searched).empty() || has_new_gaps();
    refinements_.raced = raced;
    findings_.observed = std::move(earlier_);
    return has_news;
  }

  // A search that widens is finite, but can only prove. What it finds is looked for again without widening, and it then
  // has another go at the other cards.
  void run() && {
    if (std::ranges::count(suspicions_, Ring::Cycle, &Suspicion::ring) == 0)
      return conclude(search({.memory = MemoryModel::HappensBefore}, {}));
    earlier_.assumptions.insert(kNoLoadBuffering.sentence());
    for (int round = 1;; ++round) {
      const std::set<int> raced = refinements_.raced;
      refinements_.has_widened = false;
      Exploration widened = search({.memory = MemoryModel::Widened}, {});
      if (!refinements_.has_widened) return conclude(std::move(widened));
      std::set<Concern> candidates = new_concerns_in(widened);
      if (candidates.empty() && !has_new_gaps()) return conclude(std::move(widened), /*has_widened=*/true);
      refinements_.raced = raced;
      if (round == kRounds) candidates.clear();
      Exploration exact = search({.memory = MemoryModel::Weak, .keeps_histories_short = true}, candidates);
      if (exact.bounded_by != Bound::Violation || candidates.empty()) return conclude(std::move(exact));
      adopt(std::move(exact));
      take_obstacle();
      add_sightings(earlier_, findings_.observed);
    }
  }

 private:
  Exploration search(const semantics::Rules& rules, const std::set<Concern>& enough) {
    Exploration searched = search_(rules, budget_, enough);
    findings_.capture.states += searched.states;
    findings_.capture.transitions += searched.transitions;
    if (searched.bounded_by == Bound::Interrupt) findings_.capture.bounded_by = Bound::Interrupt;
    return searched;
  }

  std::set<Concern> new_concerns_in(const Exploration& searched) const {
    std::set<Concern> concerns;
    for (const auto& [concern, witness] : searched.witnesses) {
      const auto known = findings_.capture.witnesses.find(concern);
      if (known == findings_.capture.witnesses.end() || known->second.doubtful > witness.doubtful)
        concerns.insert(concern);
    }
    return concerns;
  }

  bool has_new_gaps() const {
    const auto is_new = [&](const Gap& gap) {
      return gap.reason != Reason::WeakMemory && !earlier_.gaps.contains(gap);
    };
    return std::ranges::any_of(findings_.observed.gaps, is_new) || findings_.observed.broken != earlier_.broken;
  }

  void adopt(Exploration searched) {
    for (const Concern& concern : new_concerns_in(searched))
      findings_.capture.witnesses[concern] = std::move(searched.witnesses[concern]);
  }

  /// What has kept the last search from following some run. It concerns only the cards that are suspected.
  std::optional<Gap> take_obstacle() {
    std::set<Gap>& gaps = findings_.observed.gaps;
    const auto found = std::ranges::find(gaps, Reason::WeakMemory, &Gap::reason);
    std::optional<Gap> obstacle = found != gaps.end() ? std::optional(*found) : std::nullopt;
    std::erase_if(gaps, [](const Gap& gap) { return gap.reason == Reason::WeakMemory; });
    return obstacle;
  }

  void conclude(Exploration searched, bool has_widened = false) {
    Observations& observed = findings_.observed;
    const std::optional<Gap> obstacle = take_obstacle();
    const bool finished = !obstacle && !is_budget(searched.bounded_by) && searched.bounded_by != Bound::Violation;
    adopt(std::move(searched));
    // A hint that adds locks is checked by the first search, so it must have met every race.
    std::set<Race> races = std::ranges::includes(earlier_.races, observed.races) ? earlier_.races : std::set<Race>();
    if (!finished || has_widened) {
      std::swap(observed, earlier_);
      observed.never_at_risk.clear();
    }
    add_sightings(observed, std::move(earlier_));
    observed.races = std::move(races);
    for (const auto& [ring, criteria, at, where] : suspicions_) {
      if (ring == Ring::Cycle) observed.weak_orders.insert(kTemporal.gap_at(at, criteria, where));
      if (finished) continue;
      Gap gap = obstacle.value_or(kUnfinished.gap_at(at, criteria, where));
      gap.criteria = criteria;
      observed.gaps.insert(std::move(gap));
    }
  }

  const std::set<Suspicion>& suspicions_;
  semantics::Refinements& refinements_;
  Findings& findings_;
  const SearchAgain& search_;
  search::Budget budget_;
  Observations earlier_;
};

}  // namespace

void search_weak_memory(const model::Model& model, const std::set<Suspicion>& suspicions, const SearchOptions& options,
                        semantics::Refinements& refinements, Findings& findings, const SearchAgain& search) {
  findings.observed.assumptions.insert(kLibraryOrders.sentence());
  search::Budget budget = options.budget;
  if (!options.patient) {
    budget.max_states =
        std::min<std::uint64_t>(budget.max_states, kUnfinished.limit / (model.spec.scan_rules ? kShareInScan : 1));
    budget.deadline -= (budget.deadline - search::Budget::Clock::now()) / 2;
  }
  if (!suspicions.empty()) return WeakSearch(suspicions, refinements, findings, search, budget).run();
  const Exploration& first = findings.capture;
  if (!options.double_checks || !is_complete(first.bounded_by) || first.states > kStatesToDoubleCheck) return;
  search::Budget small = budget;
  small.max_states = std::min(small.max_states, kStatesOfDoubleCheck);
  const std::set<Suspicion> of_all{{.at = model.spec.at, .where = "of these handlers"}};
  if (WeakSearch(of_all, refinements, findings, search, small).double_check())
    WeakSearch(of_all, refinements, findings, search, budget).run();
}

}  // namespace riffle
