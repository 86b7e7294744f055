// `memory-safe` and `data-race-free` have a model and a search of their own. Both come after those of the other cards,
// with what is left of the budget, so they cannot spoil them.
#pragma once

#include "cli/raised_counts.hpp"
#include "cli/supervisor.hpp"
#include "interleave/explore.hpp"

namespace riffle::cli {

/// It starts from the counts of `declared`. Unless `required`, or given a number of states, the search stops at a limit
/// of its own.
Rounds check_memory(const extractor::Extraction& extraction, const verdicts::Searched& declared, Supervisor& supervisor,
                    SearchOptions options, bool required);
/// In its place, if the budget is gone.
Rounds unchecked_memory(Bound stopped_by);

}  // namespace riffle::cli
