#pragma once

#include "extractor/prepare/synthesizer.hpp"

namespace riffle::extractor {

/// A stress loop's counter decides only when it stops, and yet would make every round a new state. So its bound becomes
/// an unknown, up to the real one: what holds for each such bound holds for that.
void widen_long_loops(Program& program, llvm::Function& function);

}  // namespace riffle::extractor
