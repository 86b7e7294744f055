// The emitter gives each value a register of its own, so a function with much inlined code has thousands. The search
// copies and hashes all of a frame's registers at every step, though few are live at once.
#pragma once

#include "interleave/model/code.hpp"

namespace riffle::extractor {

/// Lets values whose live ranges do not meet share a register.
void allocate_registers(model::Function& function);

}  // namespace riffle::extractor
