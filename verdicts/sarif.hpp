#pragma once

#include "verdicts/artifact.hpp"

namespace riffle::verdicts {

/// SARIF 2.1.0, within the limits of GitHub code scanning: a result for each card that does not hold.
Json sarif(const Report& report);
/// The same with a result for each finding. What was skipped or is not covered is a notification.
Json sarif(const Scan& scan);

}  // namespace riffle::verdicts
