// Where a declaration comes from, and what it is called.
#pragma once

#include <llvm/ADT/DenseSet.h>

#include <string>

#include "clang/AST/ASTContext.h"
#include "extractor/catalog.hpp"

namespace riffle::extractor {

class Origins {
 public:
  Origins(clang::ASTContext& context, std::string directory);

  /// Outside the system's headers, or in one that holds something which the spec names.
  bool is_user(const clang::Decl* decl) const;
  bool is_user(clang::SourceLocation location) const;
  void adopt(const clang::Decl* decl);
  const llvm::DenseSet<clang::FileID>& adopted() const { return adopted_; }

  std::string absolute(llvm::StringRef file) const;
  Location locate(clang::SourceLocation location) const;
  std::string name(const clang::NamedDecl* decl) const;
  std::string name(clang::QualType type) const { return type.getAsString(policy_); }
  std::string signature(const clang::FunctionDecl* function) const;
  /// Not Clang's USR, which is one for the statics of two files of one name, and differs among a template's instances.
  DeclKey key(const clang::NamedDecl* decl) const;
  /// The name and signature alone, enough for `named`.
  Function outline(const clang::FunctionDecl* function) const;

  clang::ASTContext& context() const { return context_; }

 private:
  clang::ASTContext& context_;
  std::string directory_;
  clang::PrintingPolicy policy_;
  llvm::DenseSet<clang::FileID> adopted_;
  mutable llvm::StringMap<std::string> paths_;
};

/// The outermost namespace around a declaration, or nothing.
llvm::StringRef top_namespace(const clang::Decl* decl);

}  // namespace riffle::extractor
