#include "extractor/frontend/user_code.hpp"

#include <clang/AST/DeclFriend.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/TypeOrdering.h>
#include <clang/Basic/SourceManager.h>

#include <algorithm>

namespace riffle::extractor {

using namespace clang;

namespace {

class LambdaFinder {
 public:
  explicit LambdaFinder(const Origins& origins) : origins_(origins) {}

  /// `statement` is where the innermost statement around the node begins.
  void search(const Stmt* node, SourceLocation statement) {
    if (const auto* lambda = dyn_cast<LambdaExpr>(node)) return add(lambda, statement);
    for (const Stmt* child : node->children()) {
      if (!child) continue;
      const bool starts = isa<CompoundStmt>(node) || (!isa<Expr>(child) && !isa<Expr>(node));
      search(child, starts ? child->getBeginLoc() : statement);
    }
  }

  std::vector<LambdaSite> found;

 private:
  void add(const LambdaExpr* lambda, SourceLocation statement) {
    const SourceManager& sources = origins_.context().getSourceManager();
    const auto [file, begin] = sources.getDecomposedExpansionLoc(statement);
    const auto [same_file, end] = sources.getDecomposedLoc(sources.getFileLoc(lambda->getBeginLoc()));
    if (file != same_file) return;
    const bool follows_another = !found.empty() && found.back().statement == begin;
    LambdaSite& site = found.emplace_back();
    site.lead = sources.getBufferData(file).slice(follows_another ? previous_ : begin, end);
    site.statement = begin;
    site.at = origins_.locate(lambda->getBeginLoc());
    previous_ = end;
    if (const FunctionTemplateDecl* generic = lambda->getDependentCallOperator()) {
      llvm::append_range(site.calls, generic->specializations());
    } else {
      site.calls.push_back(lambda->getCallOperator());
    }
  }

  const Origins& origins_;
  unsigned previous_ = 0;  // where the last lambda begins
};

void add_casts(const Stmt* node, const ParmVarDecl* parameter, llvm::SmallSetVector<QualType, 2>& types) {
  if (!node) return;
  const auto* cast = dyn_cast<CastExpr>(node);
  const auto* name = cast ? dyn_cast<DeclRefExpr>(cast->getSubExpr()->IgnoreParenImpCasts()) : nullptr;
  if (name && name->getDecl() == parameter && cast->getType()->isPointerType() && !cast->getType()->isVoidPointerType())
    types.insert(cast->getType().getCanonicalType());
  for (const Stmt* child : node->children()) add_casts(child, parameter, types);
}

}  // namespace

QualType meant_type(const ParmVarDecl* parameter, const FunctionDecl* function, const Origins& origins) {
  llvm::SmallSetVector<QualType, 2> types;
  if (parameter->getType()->isVoidPointerType() && origins.is_user(function))
    add_casts(function->getBody(), parameter, types);
  const RecordDecl* record = types.size() == 1 ? types[0]->getPointeeType()->getAsRecordDecl() : nullptr;
  return record && origins.is_user(record) ? types[0] : parameter->getType();
}

bool has_complete_signature(const FunctionDecl* function) {
  const auto complete = [](QualType type) { return type->isVoidType() || !type->isIncompleteType(); };
  return complete(function->getReturnType()) &&
         std::ranges::all_of(function->parameters(), complete, &ParmVarDecl::getType);
}

GlobalDecl global_decl(const FunctionDecl* function) {
  if (const auto* constructor = dyn_cast<CXXConstructorDecl>(function)) {
    return {constructor, constructor->getParent()->getNumVBases() == 0 ? Ctor_Base : Ctor_Complete};
  }
  if (const auto* destructor = dyn_cast<CXXDestructorDecl>(function)) return {destructor, Dtor_Complete};
  return {function};
}

void walk_declarations(const DeclContext* scope, llvm::function_ref<bool(Decl*)> visit) {
  const auto one = [&](Decl* decl) {
    if (visit(decl) && isa<DeclContext>(decl)) walk_declarations(cast<DeclContext>(decl), visit);
  };
  const auto instances = [&](auto* pattern) {
    if (!pattern || !pattern->isFirstDecl() || !visit(pattern)) return;
    for (auto* instance : pattern->specializations()) {
      if (instance->getTemplateSpecializationKind() != TSK_ExplicitSpecialization) one(instance);
    }
  };
  for (Decl* decl : scope->decls()) {
    if (const auto* befriended = dyn_cast<FriendDecl>(decl)) decl = befriended->getFriendDecl();
    if (!decl) continue;
    instances(dyn_cast<ClassTemplateDecl>(decl));
    instances(dyn_cast<FunctionTemplateDecl>(decl));
    if (!decl->isTemplated()) one(decl);
  }
}

UserCode index_user_code(const Origins& origins) {
  UserCode code;
  walk_declarations(origins.context().getTranslationUnitDecl(), [&](Decl* decl) {
    if (!origins.is_user(decl)) return isa<LinkageSpecDecl>(decl);
    if (auto* function = dyn_cast<FunctionDecl>(decl); function && !isa<CXXDeductionGuideDecl>(decl))
      code.functions.push_back(function);
    if (auto* variable = dyn_cast<VarDecl>(decl); variable && variable->hasGlobalStorage())
      code.variables.push_back(variable);
    if (auto* record = dyn_cast<RecordDecl>(decl); record && record->isThisDeclarationADefinition())
      code.records.push_back(record);
    return true;
  });
  return code;
}

std::vector<LambdaSite> lambdas_in(const FunctionDecl* function, const Origins& origins) {
  LambdaFinder finder(origins);
  if (const Stmt* body = function->getBody()) finder.search(body, body->getBeginLoc());
  if (const auto* constructor = dyn_cast<CXXConstructorDecl>(function)) {
    for (const CXXCtorInitializer* member : constructor->inits()) {
      if (member->isWritten()) finder.search(member->getInit(), member->getSourceLocation());
    }
  }
  return std::move(finder.found);
}

}  // namespace riffle::extractor
