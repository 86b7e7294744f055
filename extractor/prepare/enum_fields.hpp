// A generated class keeps an enum in a plain number, which in an unknown object may be any. So its accessors are made
// to give only enumerators.
#pragma once

#include "extractor/prepare/synthesizer.hpp"

namespace riffle::extractor {

/// Does nothing to any other function. Call it before the function is prepared.
void keep_to_enumerators(Program& program, Synthesizer& synthesizer, llvm::Function& function,
                         const Function& described);

}  // namespace riffle::extractor
