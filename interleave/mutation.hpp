// Rewrites a model's code as if the user had left a safeguard out.
#pragma once

#include "interleave/model/model.hpp"

namespace riffle {

/// The safeguard may be one of another model of the same spec. Without a lock, a model of Scope::Memory must be one
/// that was asked for as Scope::Unguarded.
model::Model without(const model::Safeguard& safeguard, model::Model model);

}  // namespace riffle
