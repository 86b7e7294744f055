// Which stretches of code a counterexample could not have happened without interrupting.
#pragma once

#include <vector>

#include "interleave/semantics/semantics.hpp"

namespace riffle::repair {

/// From a stale read to the write that used it; or, in a deadlock, from each thread's first lock to the one it waits
/// for.
std::vector<Stretch> stretches_to_blame(const Concern& concern, const std::vector<Step>& steps);

/// With every operation that can come between its two ends.
semantics::AtomicStretch spelled_out(const model::Model& model, const Stretch& stretch);

}  // namespace riffle::repair
