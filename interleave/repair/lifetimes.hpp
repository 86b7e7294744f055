// What a trace that ends in a memory error suggests.
#pragma once

#include "interleave/repair/plan.hpp"

namespace riffle::repair {

/// Adds a remedy of this kind against the trace. False if there is none that the plan does not have.
bool extend(Plan& plan, Remedy::Kind kind, const model::Model& model, const std::vector<Step>& steps);

}  // namespace riffle::repair
