// Which mutex the accesses that race should take.
#pragma once

#include "interleave/repair/plan.hpp"

namespace riffle::repair {

struct Guards {
  Plan plan;             // it has patches only for the mutexes that the code has
  bool complete = true;  // with the remedies, both sides of every race hold one mutex
};

/// No mutex guards a death, so those races are left as they are.
Guards guards_for(const std::set<Race>& races);

}  // namespace riffle::repair
