// The threads that constructors and initializers start.
#pragma once

#include "extractor/analysis/slice.hpp"

namespace riffle::extractor {

/// The constructors and initializers that these steps of set-up run, and that may start a thread. They run beside it
/// from there on.
std::vector<const llvm::Function*> starters_of_threads(llvm::ArrayRef<llvm::Function*> steps,
                                                       const PointsTo& points_to);

/// Keeps what the search needs in order to run set-up beside those threads.
void require_for_setup_threads(const PointsTo& points_to, const Flow& flow,
                               llvm::ArrayRef<const llvm::Function*> starters, Slice& slice);

/// Adds a handler that stands for set-up, and lets all others start after it.
void add_constructors(model::Model& model);

}  // namespace riffle::extractor
