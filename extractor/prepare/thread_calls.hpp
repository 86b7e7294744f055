// What POSIX threads need beyond a model of each function: cleanup handlers, errno, and a gap for all the rest.
#pragma once

#include "extractor/program.hpp"

namespace riffle::extractor {

/// The name of the outside call that stands for what a model passes to `skip`.
inline constexpr const char* kSkippedLibraryCode = "The library's code, which would call yours,";

/// On each function that has no body in the sources.
inline constexpr const char* kBodiless = "riffle.bodiless";

/// Whether it only serves to make errno unknown, as each call of outside code does.
bool forgets_errno(const llvm::Instruction& instruction);

/// For a function as the compiler generated it, and before its exceptions are rewritten.
void rewrite_thread_calls(Program& program, llvm::Function& function);

}  // namespace riffle::extractor
