// Runs a predicate on plain integers and flat memory, much faster than the Interpreter. That matters for one over
// hundreds of cells, which few states share an answer to.
#pragma once

#include <optional>
#include <span>

#include "interleave/model/model.hpp"

namespace riffle::machine {

/// Empty if the function does anything but compute on its inputs, fails, or runs for long: the Interpreter can tell
/// why.
std::optional<std::int64_t> calculate(const model::Model& model, model::FunctionId function,
                                      std::span<const std::int64_t> inputs);

}  // namespace riffle::machine
