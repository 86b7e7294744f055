#include "extractor/frontend/origin.hpp"

#include <clang/AST/Attr.h>
#include <clang/AST/DeclCXX.h>
#include <clang/Basic/SourceManager.h>
#include <fmt/format.h>

#include <filesystem>

#include "extractor/policy/asio_policy.hpp"
#include "extractor/policy/registry.hpp"

namespace riffle::extractor {

using namespace clang;

namespace {

void add_overridden(const Origins& origins, const CXXMethodDecl* method, std::vector<std::string>& names) {
  for (const CXXMethodDecl* base : method->overridden_methods()) {
    names.push_back(origins.name(base));
    add_overridden(origins, base, names);
  }
}

}  // namespace

Origins::Origins(ASTContext& context, std::string directory)
    : context_(context), directory_(std::move(directory)), policy_(context.getPrintingPolicy()) {
  policy_.SuppressUnwrittenScope = true;
  policy_.SuppressTagKeyword = true;
  policy_.AnonymousTagLocations = false;
  policy_.Bool = true;
}

bool Origins::is_user(SourceLocation location) const {
  const SourceManager& sources = context_.getSourceManager();
  if (location.isInvalid()) return false;
  return (!sources.isInSystemHeader(location) && !sources.isWrittenInBuiltinFile(location)) ||
         (!adopted_.empty() && adopted_.contains(sources.getFileID(sources.getExpansionLoc(location))));
}

void Origins::adopt(const Decl* decl) {
  const SourceManager& sources = context_.getSourceManager();
  for (const Decl* each : decl->redecls())
    adopted_.insert(sources.getFileID(sources.getExpansionLoc(each->getLocation())));
}

std::string Origins::absolute(llvm::StringRef file) const {
  return (std::filesystem::path(directory_) / file.str()).lexically_normal();
}

Location Origins::locate(SourceLocation location) const {
  const PresumedLoc place = context_.getSourceManager().getPresumedLoc(location);
  if (place.isInvalid()) return {};
  std::string& path = paths_[place.getFilename()];
  if (path.empty()) path = display_path(absolute(place.getFilename()));
  return {path, static_cast<int>(place.getLine()), static_cast<int>(place.getColumn())};
}

std::string Origins::name(const NamedDecl* decl) const {
  std::string text;
  if (const auto* function = dyn_cast<FunctionDecl>(decl->getDeclContext())) text = name(function) + "::";
  // C gives a struct its name with a typedef.
  const auto* record = dyn_cast<RecordDecl>(decl->getDeclContext());
  if (const TypedefNameDecl* alias = record ? record->getTypedefNameForAnonDecl() : nullptr)
    return name(alias) + "::" + decl->getNameAsString();
  llvm::raw_string_ostream out(text);
  decl->printQualifiedName(out, policy_);
  return text;
}

std::string Origins::signature(const FunctionDecl* function) const {
  std::vector<std::string> types;
  for (const ParmVarDecl* parameter : function->parameters())
    types.push_back(name(parameter->getType().getLocalUnqualifiedType()));
  const auto* method = dyn_cast<CXXMethodDecl>(function);
  return fmt::format("({}){}", fmt::join(types, ", "), method && method->isConst() ? " const" : "");
}

DeclKey Origins::key(const NamedDecl* decl) const {
  if (const auto* function = dyn_cast<FunctionDecl>(decl)) {
    if (const FunctionDecl* pattern = function->getTemplateInstantiationPattern(false)) {
      decl = pattern;
    } else if (function->isExternC() || function->isMain()) {
      return function->getNameAsString();
    } else if (function->hasExternalFormalLinkage() && !function->getParentFunctionOrMethod()) {
      return name(function) + name(function->getType().getCanonicalType());
    }
  } else if (const auto* variable = dyn_cast<VarDecl>(decl); variable && variable->hasExternalFormalLinkage()) {
    return name(variable);
  } else if (const auto* record = dyn_cast<RecordDecl>(decl); record && record->getDefinition()) {
    return locate(record->getDefinition()->getLocation()).str();
  }
  return fmt::format("{} {}", locate(decl->getCanonicalDecl()->getLocation()).str(), decl->getNameAsString());
}

Function Origins::outline(const FunctionDecl* function) const {
  Function described{.name = name(function), .signature = signature(function)};
  const auto* format = function->getAttr<FormatAttr>();
  described.prints = format && format->getType()->getName().ends_with("printf");
  if (const auto* method = dyn_cast<CXXMethodDecl>(function)) add_overridden(*this, method, described.overridden);
  return described;
}

bool Origins::is_user(const Decl* decl) const {
  // Asio is a library with a model, also where a project carries its own copy. So is a project's generated code.
  return is_user(decl->getLocation()) && !in_asio(decl) && !is_generated(decl);
}

llvm::StringRef top_namespace(const Decl* decl) {
  llvm::StringRef name;
  for (const DeclContext* scope = decl->getDeclContext(); scope; scope = scope->getParent()) {
    if (const auto* space = dyn_cast<NamespaceDecl>(scope)) name = space->getName();
  }
  return name;
}

}  // namespace riffle::extractor
