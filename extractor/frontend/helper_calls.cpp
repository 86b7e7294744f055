#include "extractor/frontend/helper_calls.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/RecursiveASTVisitor.h>

#include "extractor/frontend/origin.hpp"

namespace riffle::extractor {

using namespace clang;

namespace {

bool is_helper(const NamedDecl* decl) {
  const FunctionDecl* function = decl->getUnderlyingDecl()->getAsFunction();
  return function && function->getNumParams() != 0 && top_namespace(function) == "__riffle";
}

struct HelperBinder : RecursiveASTVisitor<HelperBinder> {
  explicit HelperBinder(ASTContext& owner) : context(owner) {}

  bool VisitCallExpr(CallExpr* call) {
    const auto* name = dyn_cast<UnresolvedLookupExpr>(call->getCallee());
    if (!name || !name->requiresADL() || !name->getName().isIdentifier() || llvm::none_of(name->decls(), is_helper))
      return true;
    TemplateArgumentListInfo arguments(name->getLAngleLoc(), name->getRAngleLoc());
    name->copyTemplateArgumentsInto(arguments);
    call->setCallee(UnresolvedLookupExpr::Create(context, nullptr, {}, {}, name->getNameInfo(), /*RequiresADL=*/false,
                                                 name->hasExplicitTemplateArgs() ? &arguments : nullptr,
                                                 name->decls_begin(), name->decls_end(), name->isTypeDependent(),
                                                 name->isInstantiationDependent()));
    return true;
  }

  ASTContext& context;
};

}  // namespace

void bind_helper_calls(Decl* decl) {
  if (const auto* scope = dyn_cast<NamespaceDecl>(decl); scope && scope->getName() == "__riffle")
    HelperBinder(decl->getASTContext()).TraverseDecl(decl);
}

}  // namespace riffle::extractor
