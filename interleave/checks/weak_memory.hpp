// The search is sequentially consistent. A program can only do more than that along a critical cycle
// (Shasha and Snir): threads that each access two locations, in a ring. This finds the cycles that the
// memory orders in the source do not forbid.
#pragma once

#include <span>
#include <vector>

#include "interleave/semantics/semantics.hpp"

namespace riffle::checks {

enum class Ring : std::uint8_t {
  Cycle,  // among atomics
  Race,   // a data race that no interleaving shows
};

std::vector<model::Gap> find_weak_rings(const semantics::Semantics& semantics, std::span<const Ring> rings);

}  // namespace riffle::checks
