// The search that follows the memory model. It comes after the sequentially consistent one, and only where that one's
// robustness check suspects the memory orders.
#pragma once

#include <set>

#include "interleave/checks/weak_memory.hpp"
#include "interleave/explore.hpp"

namespace riffle {

class WeakSearch {
 public:
  WeakSearch(const model::Model& model, const std::set<checks::Suspicion>& suspicions, const SearchOptions& options);

  semantics::MemoryModel memory() const { return memory_; }
  const search::Budget& budget() const { return budget_; }

  /// Whether it has found a counterexample or a gap that the first search has not. If it has widened, it must then be
  /// repeated without.
  static bool has_news(const Exploration& weak, const Observations& observed, const Observations& sequential);
  /// `findings` has the first search's exploration, and the observations of this one.
  void merge(Findings& findings, Observations sequential, Exploration weak, bool has_widened) const;

 private:
  const std::set<checks::Suspicion>& suspicions_;
  semantics::MemoryModel memory_;
  search::Budget budget_;
};

}  // namespace riffle
