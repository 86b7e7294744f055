#pragma once

#include <llvm/ADT/DenseMap.h>

#include "extractor/frontend/origin.hpp"
#include "extractor/survey/survey.hpp"

namespace riffle::extractor {

/// Keys and names for the survey of one unit.
class Naming {
 public:
  explicit Naming(const Origins& origins) : origins_(origins) {}

  const Origins& origins() const { return origins_; }
  const DeclKey& key(const clang::NamedDecl* decl);
  Survey::Callee callee(const clang::FunctionDecl* function);
  /// Empty if no text picks that lambda alone.
  std::optional<Survey::Callee> lambda_in(const clang::FunctionDecl* host, const clang::FunctionDecl* call);

 private:
  const Origins& origins_;
  std::map<const clang::Decl*, DeclKey> keys_;
};

}  // namespace riffle::extractor
