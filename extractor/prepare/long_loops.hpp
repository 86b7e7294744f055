#pragma once

#include "extractor/prepare/synthesizer.hpp"

namespace riffle::extractor {

/// A stress loop's counter decides only when it stops, and yet would make every round a new state. So it counts up to
/// an unknown instead: what holds for every number of rounds holds for the real one.
void widen_long_loops(Program& program, llvm::Function& function);

}  // namespace riffle::extractor
