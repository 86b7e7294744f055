// Gives a trace of an exact machine one small value for each of its unknowns.
#pragma once

#include <functional>

#include "interleave/semantics/semantics.hpp"

namespace riffle::search {

/// Solves the facts, and calls `tell`, whose steps and message are then computed from that solution.
Witness with_concrete_values(semantics::Semantics& semantics, std::vector<solver::Fact> facts,
                             const std::function<Witness()>& tell);

}  // namespace riffle::search
