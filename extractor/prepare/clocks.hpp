// The library's functions that read a clock or sleep. models/clocks.hpp has the waits that are templates.
#pragma once

#include "extractor/prepare/synthesizer.hpp"

namespace riffle::extractor {

/// Adds to a stub what such a function does. True if that includes returning its result.
bool write_clock_function(Synthesizer& synthesizer, Builder& builder, llvm::Function& stub, const Function& described);

}  // namespace riffle::extractor
