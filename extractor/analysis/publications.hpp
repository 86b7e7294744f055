// The cells of an object that a handler makes count once it is shared. So the write that shares it matters, even if no
// handler ever reads the pointer again.
#pragma once

#include "extractor/analysis/slice.hpp"

namespace riffle::extractor {

struct Publication {
  const llvm::Instruction* write = nullptr;
  model::Criteria cells = 0;
};

/// The handlers' writes that may put into shared memory a pointer which leads to such an object.
std::vector<Publication> find_publications(const PointsTo& points_to, const Flow& flow, const Memory& memory,
                                           const Slice::Functions& running);

}  // namespace riffle::extractor
