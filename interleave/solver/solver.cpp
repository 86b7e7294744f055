#include "interleave/solver/solver.hpp"

#include <algorithm>
#include <utility>

#include "interleave/search/budget.hpp"
#include "interleave/solver/enumeration.hpp"

namespace riffle::solver {

using model::Domain;

namespace {

constexpr std::size_t kRecentSolutions = 24;
constexpr int kQuickTries = 120;
constexpr int kTriesForReals = 2000;
// Which theory suits a question is not known, so they take turns with more and more effort.
constexpr unsigned kFirstEffort = 20'000;
constexpr unsigned kEffortFactor = 10;
// About as many terms are evaluated in the time that Z3 takes for one unit of effort.
constexpr unsigned kTermsPerEffort = 100;
constexpr unsigned kEffortForSmallValues = 200'000;

/// Nested ranges, from the values that are easiest to read in a trace.
const std::vector<Domain>& plain_ranges() {
  static const std::vector<Domain> ranges = [] {
    std::vector<Domain> all;
    for (std::int64_t high = 1; high < 10; ++high) all.push_back(Domain::between(1, high));
    all.push_back(Domain::between(0, 9));
    all.push_back(Domain::between(-1, 9));
    for (std::int64_t high = 10; high <= 1'000'000'000'000; high *= 10) {
      all.push_back(Domain::between(-high / 10, high));
      all.push_back(Domain::between(-high, 3 * high));
    }
    return all;
  }();
  return ranges;
}

}  // namespace

std::vector<Fact> Solver::connected(std::span<const Fact> path, const Fact& more) const {
  std::vector<TermId> leaves = terms_.leaves(more.term);
  std::vector<Fact> facts{more};
  std::vector<Fact> others(path.begin(), path.end());
  const auto joins = [&](const Fact& fact) {
    const std::vector<TermId>& own = terms_.leaves(fact.term);
    if (std::ranges::find_first_of(own, leaves) == own.end()) return false;
    if (fact != more) facts.push_back(fact);
    std::ranges::copy_if(own, std::back_inserter(leaves),
                         [&](TermId leaf) { return std::ranges::count(leaves, leaf) == 0; });
    return true;
  };
  while (std::erase_if(others, joins) != 0) continue;
  std::ranges::sort(facts);
  return facts;
}

Solver::Answer Solver::solve(const Problem& problem, unsigned effort, const Guard& check_budget) {
  Assignment nearest;
  std::size_t fewest = problem.broken_facts(nearest);
  for (auto earlier = recent_.begin(); fewest != 0 && earlier != recent_.end(); ++earlier) {
    Assignment values = **earlier;
    if (const std::size_t broken = problem.broken_facts(values); broken < fewest) {
      fewest = broken;
      nearest = std::move(values);
    }
  }
  if (fewest == 0) return {Feasible::Yes, std::move(nearest)};
  Enumeration all(problem);
  const auto check_effort = [&] {
    if (check_budget && (smt_ ? smt_->effort() : 0) >= max_effort) throw search::OutOfBudget(Bound::MaxStates);
  };
  const auto can_enumerate = [&](unsigned allowed) {
    return all.cost() <= static_cast<double>(allowed) * kTermsPerEffort;
  };
  const auto enumerate = [&]() -> Answer {
    check_effort();
    std::optional<Assignment> values = all.solve(check_budget);
    max_effort -= std::min(max_effort, all.evaluated() / kTermsPerEffort);
    return values ? Answer{Feasible::Yes, *std::move(values)} : Answer{Feasible::No};
  };
  if (can_enumerate(kFirstEffort)) return enumerate();
  if (auto values = problem.search_near(std::move(nearest), kQuickTries)) return {Feasible::Yes, *std::move(values)};
  if (!smt_) smt_.emplace(terms_);
  bool linear = true;
  for (unsigned allowed = kFirstEffort; allowed <= effort; allowed *= kEffortFactor) {
    if (can_enumerate(allowed)) return enumerate();
    for (const Theory theory : {Theory::Integers, Theory::BitVectors}) {
      if (theory == Theory::Integers && !linear) continue;
      check_effort();
      SmtAnswer said = smt_->ask(problem, theory, allowed, check_budget);
      if (said.unsatisfiable) return {Feasible::No};
      if (!said.candidate) continue;
      if (problem.is_solved_by(*said.candidate)) return {Feasible::Yes, *std::move(said.candidate)};
      linear = false;
      if (!problem.has_reals()) continue;
      if (auto values = problem.search_near(*said.candidate, kTriesForReals))
        return {Feasible::Yes, *std::move(values)};
      if (theory == Theory::BitVectors)
        return can_enumerate(effort / kEffortFactor) ? enumerate() : Answer{Feasible::Unconfirmed};
    }
  }
  return {Feasible::Unsolved};
}

const Solver::Answer& Solver::answer(const std::vector<Fact>& facts, unsigned effort, const Guard& check_budget) {
  if (const auto known = answers_.find(facts); known != answers_.end()) return known->second;
  if (check_budget) check_budget();
  Answer found = solve(Problem(terms_, facts), effort, check_budget);
  // More effort may yet decide it.
  static const Answer kGivenUp{Feasible::Unsolved};
  if (found.feasible == Feasible::Unsolved && effort < kEffortPerQuestion) return kGivenUp;
  const std::vector<TermId> own = Problem(terms_, facts).parts();
  std::erase_if(found.values, [&](const auto& leaf) { return !std::ranges::binary_search(own, leaf.first); });
  const Answer& kept = answers_.emplace(facts, std::move(found)).first->second;
  if (kept.feasible == Feasible::Yes) recent_.push_front(&kept.values);
  if (recent_.size() > kRecentSolutions) recent_.pop_back();
  return kept;
}

Feasible Solver::check(std::span<const Fact> path, const Fact& more, const Guard& check_budget) {
  return answer(connected(path, more), kEffortPerQuestion, check_budget).feasible;
}

Assignment Solver::small_solution(std::vector<Fact> facts) {
  Assignment values;
  const auto adopt = [&](const Fact& more, unsigned effort) {
    const Answer& found = answer(connected(facts, more), effort, {});
    if (found.feasible != Feasible::Yes) return false;
    for (const auto& [leaf, value] : found.values) values[leaf] = value;
    return true;
  };
  for (const Fact& fact : facts) adopt(fact, kEffortPerQuestion);
  for (const auto& [leaf, value] : values) {
    if (terms_[leaf].kind != Term::Kind::Variable) continue;
    // A binary search for the first range that has a solution. Each one found brings its end down to that value's.
    const std::vector<Domain>& ranges = plain_ranges();
    const auto rank = [&] {
      return std::ranges::partition_point(ranges, [&](const Domain& range) { return !range.contains(value); });
    };
    for (auto first = ranges.begin(); first < rank();) {
      const auto middle = first + (rank() - first) / 2;
      if (!adopt({leaf, terms_.intern(*middle)}, kEffortForSmallValues)) first = middle + 1;
    }
    facts.push_back({leaf, terms_.intern(Domain::only(value))});
  }
  return values;
}

}  // namespace riffle::solver
