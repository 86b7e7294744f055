// Finds the safeguards that the user wrote. The library has locks and atomics of its own, in a future or a shared_ptr,
// so one counts only if the user's line asks for it: the function that it calls is named for that.
#pragma once

#include "extractor/lower/lowering.hpp"

namespace riffle::extractor {

/// Once all is lowered. They are sorted by line.
std::vector<model::Safeguard> find_safeguards(Lowering& lowering, const Slice::Functions& running);

}  // namespace riffle::extractor
