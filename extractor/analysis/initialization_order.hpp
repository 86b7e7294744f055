// The order in which the globals of different sources are initialized is the linker's choice. riffle runs one order.
#pragma once

#include "extractor/analysis/slice.hpp"

namespace riffle::extractor {

/// For each tracked global that the initializers of one source set and those of another read.
std::vector<model::Gap> gaps_of_initialization_order(const Program& program, const PointsTo& points_to,
                                                     const Flow& flow, const Memory& memory, const Slice& slice);

}  // namespace riffle::extractor
