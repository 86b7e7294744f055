// What functions with no body could do to tracked state.
#pragma once

#include "extractor/analysis/slice.hpp"

namespace riffle::extractor {

/// By the call or primitive at which each one counts.
using CallGaps = std::map<const llvm::Instruction*, std::vector<model::Gap>>;

/// What depends on a cell: its own cards, and all that its reads decide.
model::Criteria influence_of(int cell, const PointsTo& points_to, const Memory& memory, const Slice& slice);

/// Also makes those calls relevant.
CallGaps find_call_gaps(Program& program, const PointsTo& points_to, const Flow& flow, const Memory& memory,
                        const Slice::Functions& running, Slice& slice);

}  // namespace riffle::extractor
