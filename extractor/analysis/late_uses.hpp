// Uses after free and double frees on blocks that only one thread reaches.
//
// Such blocks are most of a program's, and to check every use of them would bring all the code that computes with them
// into the slice. So this picks the uses that control flow can get to from a free of the very block that they use, and
// the search then decides whether a run does. Correct code has next to none of those.
#pragma once

#include "extractor/analysis/slice.hpp"

namespace riffle::extractor {

/// The pointers through which an instruction surely uses memory, or frees it.
using UsedPointers = llvm::function_ref<llvm::SmallVector<const llvm::Value*, 2>(const llvm::Instruction&)>;

/// Those uses, with the frees that they may follow.
std::vector<const llvm::Instruction*> find_late_uses(const Program& program, const PointsTo& points_to,
                                                     const Flow& flow, const Memory& memory,
                                                     const Slice::Functions& running, UsedPointers used_pointers);

/// Whether it releases a whole allocation.
bool is_free(const llvm::Instruction& instruction);

}  // namespace riffle::extractor
