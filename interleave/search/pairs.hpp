#pragma once

#include <vector>

#include "interleave/search/graph_options.hpp"
#include "interleave/search/symmetry.hpp"

namespace riffle::search {

/// Every two threads, each with those that it needs or starts; of symmetric threads, only the first two. The pairs of
/// each handler's first instances come first. None is all threads.
std::vector<ThreadSet> pairs_of_threads(const semantics::Semantics& semantics, std::span<const Group> like);

struct PairOfCalls {
  HandlerPair handlers;
  semantics::Assignments calls;  // the contents of their threads' Call slots
};

/// For a scan: each pair of handlers that can run at once.
std::vector<PairOfCalls> pairs_of_calls(semantics::Semantics& semantics);
/// The pair's `calls` with each call that may come first, and with none.
std::vector<semantics::Assignments> with_first_calls(semantics::Semantics& semantics, const PairOfCalls& pair);

}  // namespace riffle::search
