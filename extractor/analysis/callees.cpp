#include "extractor/analysis/callees.hpp"

#include <llvm/IR/InstIterator.h>

#include "extractor/library/primitives.hpp"

namespace riffle::extractor {

llvm::SetVector<const llvm::Function*> callees_of(llvm::ArrayRef<const llvm::Function*> roots,
                                                  const PointsTo& points_to,
                                                  llvm::function_ref<bool(const llvm::Function&)> enters) {
  llvm::SetVector<const llvm::Function*> all(roots.begin(), roots.end());
  for (std::size_t index = 0; index < all.size(); ++index) {
    if (enters && !enters(*all[index])) continue;
    for (const llvm::Instruction& instruction : llvm::instructions(*all[index])) {
      const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
      if (call && !is(*call, Intrinsic::Probe))
        all.insert(points_to.callees(*call).begin(), points_to.callees(*call).end());
    }
  }
  return all;
}

}  // namespace riffle::extractor
