// The search strategies. Each hands the reachable states to an Inspector and counts in
// `exploration`. They throw OutOfBudget and semantics::Restart.
#pragma once

#include "interleave/search/budget.hpp"
#include "interleave/search/graph_options.hpp"
#include "interleave/search/recorder.hpp"

namespace riffle::search {

/// Breadth first over packed states, with memoized steps.
void search_graph(semantics::Semantics& semantics, Recorder& recorder, Budget& budget, Exploration& exploration,
                  const GraphOptions& options);

/// Every schedule, one after another, remembering nothing: the oracle for the other.
void search_schedules(semantics::Semantics& semantics, Recorder& recorder, Budget& budget, Exploration& exploration);

}  // namespace riffle::search
