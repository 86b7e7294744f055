// `memory-safe` and `data-race-free` have a model and a search of their own. Both come after those of the other cards,
// with what is left of the budget, so they cannot spoil them.
#pragma once

#include "cli/supervisor.hpp"
#include "interleave/explore.hpp"
#include "verdicts/judge.hpp"

namespace riffle::cli {

/// Unless `required`, or given a number of states, the search stops at a limit of its own.
verdicts::MemoryCheck check_memory(const extractor::Extraction& extraction, const Findings& declared,
                                   Supervisor& supervisor, SearchOptions options, bool required);

}  // namespace riffle::cli
