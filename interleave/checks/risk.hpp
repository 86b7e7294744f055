// Whether an invariant that holds was ever put to the test.
#pragma once

#include "interleave/semantics/semantics.hpp"

namespace riffle::checks {

/// True only if no state was one write from breaking it. A write is any value that its cell was ever given, or any
/// amount that it ever changed by.
bool never_at_risk(semantics::Semantics& semantics, int invariant);

}  // namespace riffle::checks
