// The first search is sequentially consistent. A program can only do more than that along a critical cycle
// (Shasha and Snir): threads that each access two locations, in a ring. This finds the cycles that the
// memory orders in the source do not forbid.
#pragma once

#include <vector>

#include "interleave/semantics/semantics.hpp"

namespace riffle::checks {

enum class Ring : std::uint8_t {
  Cycle,  // among atomics
  Race,   // a data race that no interleaving shows
};

/// Rings of one kind that the same cards depend on.
struct Suspicion {
  Ring ring = Ring::Cycle;
  model::Criteria criteria = model::kEverything;
  Location at;
  std::string where;  // as words that follow "the memory orders"

  auto operator<=>(const Suspicion&) const = default;
};

std::vector<Suspicion> find_weak_rings(const semantics::Semantics& semantics);

}  // namespace riffle::checks
