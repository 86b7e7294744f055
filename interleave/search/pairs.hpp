#pragma once

#include <vector>

#include "interleave/search/symmetry.hpp"

namespace riffle::search {

/// Every two threads, each with those that it needs or starts; of symmetric threads, only the first two. The pairs of
/// each handler's first instances come first. None is all threads.
std::vector<semantics::ThreadSet> pairs_of_threads(const semantics::Semantics& semantics, std::span<const Group> like);

/// For a scan: each pair of handlers that can run at once, as the contents of their threads' Call slots.
std::vector<semantics::Assignments> pairs_of_calls(semantics::Semantics& semantics);

}  // namespace riffle::search
