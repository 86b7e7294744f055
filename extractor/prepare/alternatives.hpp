// What an optional or a variant holds lives only while its *tag* says so. The library's own code runs for both, so the
// checks for the cards about memory are put around the user's calls of it.
#pragma once

#include "extractor/program.hpp"

namespace riffle::extractor {

/// `next` is where the code goes on when the call has returned.
void check_alternatives(Program& program, llvm::CallBase& call, llvm::function_ref<llvm::Instruction*()> next);

}  // namespace riffle::extractor
