#include "extractor/frontend/locals.hpp"

#include <clang/AST/Attr.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Intrinsics.h>

#include "extractor/variable_names.hpp"

namespace riffle::extractor {

using namespace clang;

namespace {

void annotate(VarDecl* variable) {
  if (!variable || !variable->hasLocalStorage() || variable->isImplicit() || !variable->getIdentifier()) return;
  // The program's own annotations mean nothing to riffle, and must not be taken for names.
  variable->dropAttr<AnnotateAttr>();
  variable->addAttr(AnnotateAttr::CreateImplicit(variable->getASTContext(), variable->getName(), nullptr, 0));
}

}  // namespace

void annotate_locals(const UserCode& code) {
  for (FunctionDecl* function : code.functions) {
    if (!function->doesThisDeclarationHaveABody()) continue;
    for (ParmVarDecl* parameter : function->parameters()) annotate(parameter);
    for (Decl* decl : function->decls()) {
      if (!isa<ParmVarDecl>(decl)) annotate(dyn_cast<VarDecl>(decl));
    }
  }
}

void name_locals(llvm::Module& module) {
  for (llvm::Function& intrinsic : module) {
    if (intrinsic.getIntrinsicID() != llvm::Intrinsic::var_annotation) continue;
    for (llvm::User* user : llvm::make_early_inc_range(intrinsic.users())) {
      auto* call = cast<llvm::CallBase>(user);
      auto* local = dyn_cast<llvm::AllocaInst>(call->getArgOperand(0));
      if (llvm::StringRef name; local && llvm::getConstantStringInfo(call->getArgOperand(1), name))
        local->setMetadata(kVariableMetadata, variable_metadata(module.getContext(), name));
      call->eraseFromParent();
    }
  }
  for (llvm::GlobalVariable& text : llvm::make_early_inc_range(module.globals())) {
    if (text.hasPrivateLinkage() && text.getSection() == "llvm.metadata" && text.use_empty()) text.eraseFromParent();
  }
}

}  // namespace riffle::extractor
