// Calls into the C and C++ runtimes, compiler intrinsics and assembly, rewritten as primitives and plain instructions.
#pragma once

#include "extractor/program.hpp"

namespace riffle::extractor {

/// Sends every use of a function to its `__riffle_model_` replacement.
void install_replacements(llvm::Module& module);

/// For a function as the compiler generated it.
void rewrite_runtime_calls(Program& program, llvm::Function& function);

/// Gives what is handed over as a bare pointer the size of the array or variable that it points into, where that shows.
void resolve_buffer_sizes(llvm::Function& function);

}  // namespace riffle::extractor
