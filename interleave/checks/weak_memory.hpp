// The search is sequentially consistent. A program can only do more than that along a critical cycle
// (Shasha and Snir): threads that each access two locations, in a ring. This finds the cycles that the
// memory orders in the source do not forbid.
#pragma once

#include <vector>

#include "interleave/semantics/semantics.hpp"

namespace riffle::checks {

std::vector<model::Gap> find_weak_cycles(const semantics::Semantics& semantics);

}  // namespace riffle::checks
