#include "extractor/policy/globals.hpp"

#include <clang/AST/ExprCXX.h>

#include "extractor/policy/library_policy.hpp"

namespace riffle::extractor {

using namespace clang;

namespace {

class Search {
 public:
  explicit Search(const Origins& origins) : origins_(origins) {}

  bool in_function(const FunctionDecl* function) {
    const FunctionDecl* pattern = function->getTemplateInstantiationPattern();
    if (pattern) function = pattern;
    return seen_.insert(function->getCanonicalDecl()).second && in_code(function->getBody());
  }

 private:
  bool is_users(const Decl* decl) const {
    return llvm::any_of(decl->redecls(), [&](const Decl* one) { return !one->isImplicit() && origins_.is_user(one); });
  }

  bool is_state(const VarDecl* variable) const {
    const QualType type = variable->getType();
    if (!variable->hasGlobalStorage() || variable->isConstexpr() ||
        variable->getASTContext().getBaseElementType(type).isConstQualified())
      return false;
    if (is_users(variable)) return true;
    const RecordDecl* record = (type->isPointerType() ? type->getPointeeType() : type)->getAsRecordDecl();
    const bool synchronizes = record && (family_of(record) == Family::Sync || family_of(record) == Family::Atomic);
    // A library's own object, such as a registry or `stderr`, has methods with no body, and nothing in it is tracked.
    if (record && !synchronizes && !is_standard(record) && !origins_.is_user(record)) return false;
    return !variable->isStaticLocal() || synchronizes || type->isArithmeticType();
  }

  bool in_decl(const NamedDecl* decl) {
    decl = decl->getUnderlyingDecl();
    if (is_standard(decl)) return false;
    if (const auto* variable = dyn_cast<VarDecl>(decl)) return is_state(variable);
    const FunctionDecl* function = decl->getAsFunction();
    return function && (is_users(function) || in_function(function));
  }

  bool in_code(const Stmt* node) {
    if (!node) return false;
    if (const auto* name = dyn_cast<DeclRefExpr>(node)) return in_decl(name->getDecl());
    if (const auto* member = dyn_cast<MemberExpr>(node); member && in_decl(member->getMemberDecl())) return true;
    if (const auto* name = dyn_cast<OverloadExpr>(node);
        name && name->getName().isIdentifier() &&
        llvm::any_of(name->decls(), [&](const NamedDecl* one) { return !is_users(one) && in_decl(one); }))
      return true;
    if (const auto* made = dyn_cast<CXXConstructExpr>(node)) {
      const CXXDestructorDecl* destructor = made->getConstructor()->getParent()->getDestructor();
      if (in_decl(made->getConstructor()) || (destructor && in_decl(destructor))) return true;
    }
    // A static's initializer is the library's own start-up.
    if (const auto* declaration = dyn_cast<DeclStmt>(node); declaration && declaration->isSingleDecl()) {
      const auto* variable = dyn_cast<VarDecl>(declaration->getSingleDecl());
      if (variable && variable->isStaticLocal()) return false;
    }
    return llvm::any_of(node->children(), [&](const Stmt* child) { return in_code(child); });
  }

  const Origins& origins_;
  llvm::DenseSet<const FunctionDecl*> seen_;
};

}  // namespace

bool reaches_globals(const FunctionDecl* function, const Origins& origins) {
  return Search(origins).in_function(function);
}

}  // namespace riffle::extractor
