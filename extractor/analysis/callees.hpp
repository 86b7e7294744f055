// The call graph as far as the points-to analysis has got. Once that is done, Flow also knows which calls can run.
#pragma once

#include "extractor/analysis/points_to.hpp"

namespace riffle::extractor {

/// These, and all that they call or spawn, through the functions that `enters` admits if it is given.
llvm::SetVector<const llvm::Function*> callees_of(llvm::ArrayRef<const llvm::Function*> roots,
                                                  const PointsTo& points_to,
                                                  llvm::function_ref<bool(const llvm::Function&)> enters = {});

}  // namespace riffle::extractor
