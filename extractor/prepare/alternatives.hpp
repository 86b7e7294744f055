// What an optional, an expected, a variant or an any holds lives only while its *tag* says so. The library's own code
// runs for these, so the checks for the cards about memory are put around the calls that lead into one. See
// interleave/machine/tags.hpp.
#pragma once

#include "extractor/program.hpp"

namespace riffle::extractor {

/// For a function of the user's, as Clang generated it.
void check_alternatives(Program& program, llvm::Function& function);
/// For one of the standard library's, which may be where `std::visit` gets what it hands to the user's visitor.
void check_visited_alternatives(Program& program, llvm::Function& function);
/// Makes an optional lose its value when that has been destroyed, and not before as in libstdc++. Until then, its
/// destructor may wait for threads that use it.
void reset_after_destructor(const Program& program, llvm::Function& function);

/// Whether it lends a pointer for as long as a tag keeps its value.
bool lends_by_tag(const llvm::Value& value);

}  // namespace riffle::extractor
