#pragma once

#include "verdicts/artifact.hpp"

namespace riffle::verdicts {

/// SARIF 2.1.0, within the limits of GitHub code scanning: a result for each card that does not hold.
Json sarif(const Report& report);

}  // namespace riffle::verdicts
