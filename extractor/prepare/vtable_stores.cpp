#include "extractor/prepare/vtable_stores.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace riffle::extractor {

void skip_idle_vtable_stores(llvm::Function& destructor) {
  llvm::SmallVector<llvm::StoreInst*> stores;
  for (llvm::Instruction& instruction : llvm::instructions(destructor)) {
    auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction);
    if (store && store->getValueOperand()->stripInBoundsConstantOffsets()->getName().starts_with("_ZTV"))
      stores.push_back(store);
  }
  for (llvm::StoreInst* store : stores) {
    llvm::IRBuilder<> builder(store);
    llvm::Value* before = builder.CreateLoad(builder.getPtrTy(), store->getPointerOperand());
    store->moveBefore(llvm::SplitBlockAndInsertIfThen(builder.CreateICmpNE(before, store->getValueOperand()), store,
                                                      /*Unreachable=*/false));
  }
}

}  // namespace riffle::extractor
