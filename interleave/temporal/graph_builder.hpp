#pragma once

#include "interleave/search/sweep.hpp"
#include "interleave/temporal/run_graph.hpp"

namespace riffle::temporal {

/// From a sweep that leaves nothing out. If it is not finished, no run can stay in the states that it has yet to
/// expand.
RunGraph graph_of(const search::Sweep& sweep, const search::SearchContext& context);

Labelling label(const search::Sweep& sweep, const search::SearchContext& context, int subject);

}  // namespace riffle::temporal
