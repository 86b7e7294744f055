// Whether a trace in which threads lag behind the latest writes is an execution that RC11 allows. It goes by the
// model's axioms, and shares nothing with the search.
#pragma once

#include <optional>
#include <span>

#include "interleave/findings.hpp"

namespace riffle::checks {

/// Empty if the trace is too long to tell.
std::optional<bool> satisfies_axioms(std::span<const Step> steps);

}  // namespace riffle::checks
