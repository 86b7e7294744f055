// The first search knows only intervals, which allow more runs than the code has. That is enough for most cards to
// hold. Where it leaves a value unknown, or its counterexample rests on a guess, a second search runs with the solver.
// This says whether it should, within what limits, and what the two have found together.
#pragma once

#include "interleave/explore.hpp"

namespace riffle {

class Confirmation {
 public:
  Confirmation(const model::Model& model, const Findings& first, const SearchOptions& options);
  /// For a model that only the solver can decide, and so has no first search.
  Confirmation(const model::Model& model, const SearchOptions& options);

  bool wanted() const { return wanted_; }
  /// The second search may end once it has confirmed these. Empty if it must be whole.
  const std::set<Concern>& enough() const { return enough_; }
  const search::Budget& budget() const { return budget_; }
  std::uint64_t max_effort() const { return max_effort_; }

  /// What the first search has found, if there is no second.
  static Findings without_solver(Findings first);
  Findings merge(const model::Model& model, Findings first, Findings second) const;

 private:
  /// Leaves one part in `share` of the usual limits.
  void limit(const model::Model& model, const SearchOptions& options, std::uint64_t share);

  std::uint64_t max_effort_ = std::numeric_limits<std::uint64_t>::max();
  search::Budget whole_budget_;
  search::Budget budget_;
  bool wanted_ = false;
  std::set<Concern> enough_;
};

}  // namespace riffle
