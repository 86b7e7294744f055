#include "extractor/policy/asio_policy.hpp"

#include <clang/AST/DeclTemplate.h>
#include <clang/Basic/SourceManager.h>

#include <algorithm>

namespace riffle::extractor {

using namespace clang;

namespace {

bool in_asio_namespace(const Decl* decl) {
  llvm::StringRef outermost;
  llvm::StringRef second;
  const DeclContext* innermost = isa<NamespaceDecl>(decl) ? cast<NamespaceDecl>(decl) : decl->getDeclContext();
  for (const DeclContext* scope = innermost; scope; scope = scope->getParent()) {
    if (const auto* space = dyn_cast<NamespaceDecl>(scope)) second = std::exchange(outermost, space->getName());
  }
  // The objects `require`, `prefer` and `execute` have their classes in namespaces such as asio_prefer_fn.
  const bool of_function =
      (outermost.starts_with("asio_") || outermost.starts_with("boost_asio_")) && outermost.ends_with("_fn");
  return outermost == "asio" || of_function || (outermost == "boost" && (second == "asio" || second == "beast"));
}

// A namespace of the user's can have the same name, and they can add to the library's.
bool in_asio_header(const Decl* decl) {
  const SourceManager& sources = decl->getASTContext().getSourceManager();
  const SourceLocation location = sources.getExpansionLoc(decl->getLocation());
  if (location.isInvalid() || sources.isInSystemHeader(location)) return true;
  const std::string path = ("/" + sources.getFilename(location)).str();
  const llvm::StringRef file = path;
  const bool header = file.ends_with(".hpp") || file.ends_with(".ipp");
  return header && (file.contains("/asio/") || file.contains("/boost/beast/"));
}

bool adapts_token(llvm::StringRef name) {
  name.consume_back("_t");
  return name == "redirect_error" || name == "as_tuple" || name == "as_single";
}

bool in_experimental(const Decl* decl) {
  for (const DeclContext* scope = decl->getDeclContext(); scope; scope = scope->getParent()) {
    if (const auto* space = dyn_cast<NamespaceDecl>(scope); space && space->getName() == "experimental") return true;
  }
  return false;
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

llvm::StringRef models_of_executor(const RecordDecl* record) {
  const llvm::StringRef name = record->getName();
  if (name == "io_context" || name == "thread_pool") return name;
  if (name == "executor_work_guard" || name == "work") return "work_guard";
  // Channels and the like complete one another's operations.
  return in_experimental(record) ? "asio_unmodelled" : "executor";
}

}  // namespace

bool in_asio(const Decl* decl) { return in_asio_namespace(decl) && in_asio_header(decl); }

Family family_in_asio(const RecordDecl* any) {
  const auto* record = dyn_cast_or_null<CXXRecordDecl>(any->getDefinition());
  const llvm::StringRef name = any->getName();
  if (name == "awaitable") return Family::Handle;
  if (name.starts_with("executor_binder") || name == "detached_t" || adapts_token(name)) return Family::None;
  // A stackless coroutine is a number to switch on.
  if (name == "coroutine" || name == "coroutine_ref") return Family::None;
  const bool executes =
      name.contains("executor") || name == "strand" || name == "work" || (record && has_member(record, "get_executor"));
  return executes && !name.ends_with("_t") ? Family::Executor : Family::Opaque;
}

Treatment treatment_in_asio(const RecordDecl* record) {
  switch (family_in_asio(record)) {
    case Family::Handle: return {"awaitable", false};
    case Family::Executor: return {models_of_executor(record), false};
    case Family::None: return {};
    default: return {"asio_opaque", false};
  }
}

Treatment treatment_in_asio(const FunctionDecl* function) {
  if (const auto* method = dyn_cast<CXXMethodDecl>(function)) return treatment_in_asio(method->getParent());
  const bool has_model = llvm::is_contained({OO_None, OO_PipePipe, OO_AmpAmp, OO_EqualEqual, OO_ExclaimEqual},
                                            function->getOverloadedOperator());
  return {has_model ? "asio_functions" : "",
          model_name(function) == "bind_executor" || adapts_token(model_name(function))};
}

}  // namespace riffle::extractor
