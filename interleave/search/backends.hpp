// The search strategies. Each hands the reachable states to an Inspector and counts in
// `exploration`. They throw OutOfBudget and semantics::Restart.
#pragma once

#include <memory>

#include "interleave/search/budget.hpp"
#include "interleave/search/graph_options.hpp"
#include "interleave/search/recorder.hpp"

namespace riffle::search {

class Search {
 public:
  virtual ~Search() = default;
  virtual void run() = 0;
};

/// Breadth first over packed states, with memoized steps.
std::unique_ptr<Search> graph_search(semantics::Semantics& semantics, Recorder& recorder, Budget& budget,
                                     Exploration& exploration, const GraphOptions& options);

/// Every schedule, one after another, remembering nothing: the oracle for the other.
std::unique_ptr<Search> enumeration(semantics::Semantics& semantics, Recorder& recorder, Budget& budget,
                                    Exploration& exploration);

}  // namespace riffle::search
