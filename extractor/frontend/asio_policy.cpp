#include "extractor/frontend/asio_policy.hpp"

#include <clang/AST/DeclTemplate.h>
#include <clang/Basic/SourceManager.h>

#include <algorithm>

namespace riffle::extractor {

using namespace clang;

namespace {

bool in_asio_namespace(const Decl* decl) {
  llvm::StringRef outermost;
  llvm::StringRef second;
  for (const DeclContext* scope = decl->getDeclContext(); scope; scope = scope->getParent()) {
    if (const auto* space = dyn_cast<NamespaceDecl>(scope)) second = std::exchange(outermost, space->getName());
  }
  return outermost == "asio" || (outermost == "boost" && (second == "asio" || second == "beast"));
}

bool has_member(const CXXRecordDecl* record, llvm::StringRef name) {
  const auto declares = [&](const CXXRecordDecl* part) {
    return !part->lookup(&record->getASTContext().Idents.get(name)).empty();
  };
  return declares(record) || std::ranges::any_of(record->bases(), [&](const CXXBaseSpecifier& base) {
           const CXXRecordDecl* parent = base.getType()->getAsCXXRecordDecl();
           return parent && parent->hasDefinition() && has_member(parent->getDefinition(), name);
         });
}

}  // namespace

bool in_asio(const Decl* decl) { return in_asio_namespace(decl); }

Family family_in_asio(const RecordDecl* any) {
  const auto* record = dyn_cast_or_null<CXXRecordDecl>(any->getDefinition());
  const llvm::StringRef name = any->getName();
  if (name == "awaitable") return Family::Handle;
  if (name.starts_with("executor_binder") || name == "detached_t") return Family::None;
  const bool executes = name.contains("executor") || name == "strand" || (record && has_member(record, "get_executor"));
  return executes && !name.ends_with("_t") ? Family::Executor : Family::Opaque;
}

Treatment treatment_in_asio(const RecordDecl* record) {
  switch (family_in_asio(record)) {
    case Family::Handle: return {"awaitable", false};
    case Family::Executor: return {"executor", false};
    case Family::None: return {};
    default: return {"", false};
  }
}

Treatment treatment_in_asio(const FunctionDecl* function) {
  if (const auto* method = dyn_cast<CXXMethodDecl>(function)) return treatment_in_asio(method->getParent());
  const bool combines =
      function->getOverloadedOperator() == OO_PipePipe || function->getOverloadedOperator() == OO_AmpAmp;
  return {function->isOverloadedOperator() && !combines ? "" : "asio_functions",
          model_name(function) == "bind_executor"};
}

}  // namespace riffle::extractor
