#include "extractor/policy/coroutine_policy.hpp"

#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>

#include <algorithm>

#include "extractor/policy/asio_policy.hpp"

namespace riffle::extractor {

using namespace clang;

namespace {

/// Repeats models/tasks.hpp.
enum Bodies : std::uint8_t { kNone, kFollowed, kSome, kOfAsio };

void add_methods(const CXXRecordDecl* record, std::vector<const FunctionDecl*>& methods) {
  for (const Decl* member : record->decls()) {
    const FunctionDecl* method = member->getAsFunction();
    if (!method || method->isImplicit()) continue;
    const FunctionDecl* pattern = method->getTemplateInstantiationPattern();
    if (const auto* generic = dyn_cast<FunctionTemplateDecl>(member)) {
      while (generic->getInstantiatedFromMemberTemplate()) generic = generic->getInstantiatedFromMemberTemplate();
      pattern = generic->getTemplatedDecl();
    }
    methods.push_back(pattern ? pattern : method);
  }
  for (const CXXBaseSpecifier& base : record->bases()) add_methods(base.getType()->getAsCXXRecordDecl(), methods);
}

bool is_named(const FunctionDecl* method, llvm::StringRef name) {
  return method->getIdentifier() && method->getName() == name;
}

bool starts_protocol(const FunctionDecl* method) {
  return is_named(method, "get_return_object") || is_named(method, "await_suspend") ||
         method->getOverloadedOperator() == OO_Coawait;
}

bool has_effect(const Stmt* node) {
  const auto* unary = dyn_cast_or_null<UnaryOperator>(node);
  const auto* made = dyn_cast_or_null<CXXConstructExpr>(node);
  return node && (isa<CallExpr, BinaryOperator, CXXThrowExpr, CXXNewExpr, CXXDeleteExpr>(node) ||
                  (unary && unary->isIncrementDecrementOp()) || (made && !made->getConstructor()->isTrivial()) ||
                  std::ranges::any_of(node->children(), has_effect));
}

Bodies bodies_of(const CXXRecordDecl* record, const Origins& origins) {
  if (in_asio(record)) return kOfAsio;
  std::vector<const FunctionDecl*> methods;
  add_methods(record, methods);
  const auto followed = [&](const FunctionDecl* method) {
    const llvm::StringRef space = top_namespace(method);
    return (origins.is_user(method) || space == "std" || space == "__riffle") &&
           (method->isDefined() || method->willHaveBody());
  };
  // A class's own members come before those that they hide.
  const auto first = std::ranges::find_if(methods, starts_protocol);
  if (first != methods.end() && followed(*first)) return kFollowed;
  const auto skipped = [&](const FunctionDecl* method) {
    return followed(method) && !is_named(method, "unhandled_exception") && has_effect(method->getBody());
  };
  return std::ranges::any_of(methods, skipped) ? kSome : kNone;
}

}  // namespace

void answer_about_bodies(TagDecl* tag, const Origins& origins) {
  const auto* question = dyn_cast<ClassTemplateSpecializationDecl>(tag);
  if (!question || question->getName() != "Bodies" || top_namespace(tag) != "__riffle") return;
  const CXXRecordDecl* record = question->getTemplateArgs()[0].getAsType()->getAsCXXRecordDecl();
  if (!record || !record->hasDefinition()) return;
  ASTContext& context = origins.context();
  auto* answer = cast<EnumConstantDecl>(tag->lookup(&context.Idents.get("kValue")).front());
  answer->setInitVal(context, context.MakeIntValue(bodies_of(record->getDefinition(), origins), context.IntTy));
}

bool is_driver(const FunctionDecl* function) {
  return is_named(function, "drive") && top_namespace(function) == "__riffle";
}

}  // namespace riffle::extractor
