#pragma once

#include "extractor/lower/lowering.hpp"

namespace riffle::extractor {

/// The instruction's own line if the user wrote it, and otherwise those of the user's calls that lead to it.
std::set<Location> user_lines(Lowering& lowering, const llvm::Instruction& instruction);

}  // namespace riffle::extractor
