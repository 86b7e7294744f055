#include "extractor/virtual_deletes.hpp"

#include <llvm/IR/PatternMatch.h>

namespace riffle::extractor {

void mark_virtual_deletes(llvm::Module& module) {
  using namespace llvm::PatternMatch;
  for (llvm::Function& function : module) {
    for (llvm::BasicBlock& block : function) {
      llvm::Value* object = nullptr;
      llvm::BasicBlock* if_set = nullptr;
      if (!block.getTerminator() ||
          !match(block.getTerminator(), m_Br(m_SpecificICmp(llvm::CmpInst::ICMP_EQ, m_Value(object), m_Zero()),
                                             m_BasicBlock(), m_BasicBlock(if_set))))
        continue;
      const auto calls = llvm::make_filter_range(*if_set, llvm::IsaPred<llvm::CallBase>);
      auto* call = llvm::hasSingleElement(calls) ? llvm::cast<llvm::CallBase>(&*calls.begin()) : nullptr;
      if (call && call->isIndirectCall() && call->arg_size() == 1 && call->getArgOperand(0) == object)
        call->setMetadata(kDeletesMetadata, llvm::MDNode::get(module.getContext(), {}));
    }
  }
}

}  // namespace riffle::extractor
