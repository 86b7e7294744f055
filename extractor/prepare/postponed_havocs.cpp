#include "extractor/prepare/postponed_havocs.hpp"

namespace riffle::extractor {

void separate_postponed_havocs(Synthesizer& synthesizer, llvm::ArrayRef<llvm::CallBase*> calls) {
  for (llvm::CallBase* call : calls) {
    llvm::Function* shared = call->getCalledFunction();
    if (!shared || !shared->hasFnAttribute(kPostponedHavoc)) continue;
    llvm::Function* own = synthesizer.function(
        "havoc.new", synthesizer.nothing(), shared->getFunctionType()->params(),
        [shared](Builder& builder) { builder.CreateCall(shared, {builder.argument(0), builder.argument(1)}); });
    own->setName("riffle.havoc.at");  // LLVM numbers it, which frees the first name again
    own->addFnAttr(kPostponedHavoc);
    call->setCalledFunction(own);
  }
}

}  // namespace riffle::extractor
