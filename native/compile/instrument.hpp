// Puts the runtime's hooks into unoptimized IR, the library's inline code included.
#pragma once

#include <llvm/IR/Module.h>

#include "native/program.hpp"

namespace riffle::native {

/// Fills in the program's sites.
void instrument(llvm::Module& module, const Demand& demand, Program& program);

/// Gives a missing symbol a definition that reports its use, by that number. Throws CannotRun for a variable.
void define_missing(llvm::Module& module, const std::string& symbol, int number);

}  // namespace riffle::native
