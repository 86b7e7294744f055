#pragma once

#include <optional>

#include "interleave/search/sweep.hpp"

namespace riffle::search {

/// The number of paths through a finished sweep that left nothing out. Empty if there is a cycle.
std::optional<double> count_interleavings(const Sweep& sweep, const SearchContext& context);

}  // namespace riffle::search
