// Throwing and catching as the Itanium C++ ABI has them, rewritten as primitives and plain instructions.
//
// What the machine throws is a pointer to a header, which the thrown object follows. The header counts the references
// to it: one while it is in flight, which passes to the clause that catches it, and one for each exception_ptr.
#pragma once

#include "extractor/program.hpp"

namespace riffle::extractor {

/// Where the thrown object lies, after its header. Clang itself counts on that.
inline constexpr std::int64_t kThrownObject = 32;

/// For a function as the compiler generated it.
void rewrite_exceptions(Program& program, llvm::Function& function);

/// Ties each use of the current exception to the `catch` around it, where inlining has brought that into this function.
/// It then no longer makes every `catch` of the program matter.
void resolve_caught_exceptions(llvm::Function& function);

}  // namespace riffle::extractor
