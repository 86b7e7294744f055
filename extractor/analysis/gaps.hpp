// The gaps that functions with no body cause, where they could touch tracked state.
//
// The stub of such a function says with primitives what it is handed (prepare/handing.cpp). Only now that the points-to
// sets and the slice exist can it be told whether that is a cell, a lock, or a callback that touches one.
#pragma once

#include "extractor/analysis/slice.hpp"

namespace riffle::extractor {

/// By the call or primitive at which each one counts.
using CallGaps = std::map<const llvm::Instruction*, std::vector<model::Gap>>;

/// What depends on a cell: its own cards, and all that its reads decide.
model::Criteria influence_of(int cell, const PointsTo& points_to, const Memory& memory, const Slice& slice);

/// Also adds those calls to the slice, so that the search meets the gap only if the call really happens.
CallGaps find_call_gaps(Program& program, const PointsTo& points_to, const Flow& flow, const Memory& memory,
                        const Slice::Functions& running, Slice& slice);

}  // namespace riffle::extractor
