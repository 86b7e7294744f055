#include "extractor/frontend/locals.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/StmtCXX.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Intrinsics.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include "extractor/frontend/scopes.hpp"
#include "extractor/variable_names.hpp"

namespace riffle::extractor {

using namespace clang;

namespace {

using Scopes = llvm::DenseMap<const Decl*, SourceRange>;

/// From each variable's declaration to the end of the statement that it lives in, unless that is the function's body.
void find_scopes(const Stmt* statement, const Stmt* scope, Scopes& scopes) {
  if (const auto* declaration = dyn_cast<DeclStmt>(statement); declaration && scope) {
    for (const Decl* decl : declaration->decls()) scopes[decl] = {declaration->getBeginLoc(), scope->getEndLoc()};
  }
  for (const Stmt* child : statement->children()) {
    if (!child || isa<LambdaExpr>(child)) continue;
    const bool opens = isa<CompoundStmt, ForStmt, CXXForRangeStmt, IfStmt, WhileStmt, SwitchStmt>(child);
    find_scopes(child, opens ? child : scope, scopes);
  }
}

// The arguments are the scope's first line and column, and its last.
void annotate(VarDecl* variable, SourceRange scope) {
  if (!variable || !variable->hasLocalStorage() || variable->isImplicit() || !variable->getIdentifier()) return;
  ASTContext& context = variable->getASTContext();
  llvm::SmallVector<Expr*, 4> arguments;
  for (const SourceLocation limit : {scope.getBegin(), scope.getEnd()}) {
    const PresumedLoc place = context.getSourceManager().getPresumedLoc(limit);
    if (place.isInvalid()) continue;
    for (const unsigned number : {place.getLine(), place.getColumn()}) {
      const llvm::APSInt value = context.MakeIntValue(number, context.IntTy);
      arguments.push_back(
          ConstantExpr::Create(context, IntegerLiteral::Create(context, value, context.IntTy, {}), APValue(value)));
    }
  }
  // The program's own annotations mean nothing to riffle, and must not be taken for names.
  variable->dropAttr<AnnotateAttr>();
  variable->addAttr(AnnotateAttr::CreateImplicit(context, variable->getName(), arguments.data(), arguments.size()));
}

/// Null unless the annotation has a scope.
const llvm::Constant* scope_in(const llvm::CallBase& annotation) {
  const auto* arguments = dyn_cast<llvm::GlobalVariable>(annotation.getArgOperand(4));
  return arguments && arguments->getInitializer()->getAggregateElement(3) ? arguments->getInitializer() : nullptr;
}

}  // namespace

void annotate_locals(const UserCode& code) {
  for (FunctionDecl* function : code.functions) {
    if (!function->doesThisDeclarationHaveABody()) continue;
    Scopes scopes;
    if (const Stmt* body = function->getBody(); body && !isa<CoroutineBodyStmt>(body))
      find_scopes(body, nullptr, scopes);
    for (ParmVarDecl* parameter : function->parameters()) annotate(parameter, {});
    for (Decl* decl : function->decls()) {
      if (!isa<ParmVarDecl>(decl)) annotate(dyn_cast<VarDecl>(decl), scopes.lookup(decl));
    }
  }
}

void name_locals(llvm::Module& module) {
  std::vector<llvm::CallBase*> annotations;
  for (llvm::Function& intrinsic : module) {
    if (intrinsic.getIntrinsicID() != llvm::Intrinsic::var_annotation) continue;
    for (llvm::User* user : intrinsic.users()) annotations.push_back(cast<llvm::CallBase>(user));
  }
  for (llvm::CallBase* call : annotations) {
    auto* local = dyn_cast<llvm::AllocaInst>(call->getArgOperand(0));
    if (llvm::StringRef name; local && llvm::getConstantStringInfo(call->getArgOperand(1), name))
      local->setMetadata(kVariableMetadata, variable_metadata(module.getContext(), name));
    call->setArgOperand(0, llvm::Constant::getNullValue(call->getArgOperand(0)->getType()));
    // A variable whose address is never taken cannot be used after its scope.
    if (const llvm::Constant* scope = local && !llvm::isAllocaPromotable(local) ? scope_in(*call) : nullptr) {
      const auto number = [&](unsigned index) {
        return static_cast<unsigned>(cast<llvm::ConstantInt>(scope->getAggregateElement(index))->getZExtValue());
      };
      mark_scope(*local, *call, {number(0), number(1)}, {number(2), number(3)});
    }
    call->eraseFromParent();
  }
  for (llvm::GlobalVariable& text : llvm::make_early_inc_range(module.globals())) {
    if (text.hasPrivateLinkage() && text.getSection() == "llvm.metadata" && text.use_empty()) text.eraseFromParent();
  }
}

}  // namespace riffle::extractor
