// Fills the Catalog from one unit's AST, beside the module that was generated from it.
#pragma once

#include <clang/AST/Mangle.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <llvm/IR/Module.h>

#include <memory>

#include "extractor/frontend/forcing.hpp"
#include "extractor/frontend/views.hpp"

namespace riffle::extractor {

class Describer {
 public:
  /// `suffix` tells what is local to this unit from what is local to others.
  Describer(const Origins& origins, const Instantiator& instantiator, clang::CodeGenerator& generator,
            std::string suffix, Catalog& catalog);

  /// Gives the unit's own symbols names that are unique in the program, and describes all of them.
  void describe_module();
  void describe_user_code(const UserCode& code, const Forced& forced);
  std::string symbol(clang::GlobalDecl decl);

 private:
  TypeKey describe(clang::QualType type);
  std::string suffix_of(clang::QualType type) const;
  void describe_record(const clang::RecordDecl* record, Type& type);
  bool is_listed(const clang::FieldDecl* member, const Type& foreign) const;
  void describe_fields(const clang::RecordDecl* record, Type& type);
  void describe_library(const clang::ClassTemplateSpecializationDecl* instance, Type& type);
  void describe_function(const clang::FunctionDecl* decl, const llvm::Function& code);
  void describe_signature(const clang::FunctionDecl* decl, const llvm::Function& code, Function& function);
  std::string describe_group(const clang::RecordDecl* record);
  std::optional<Alternative> describe_alternative(const clang::FunctionDecl* decl);
  void describe_global(const clang::VarDecl* decl, const llvm::GlobalObject& object);
  void note_allocations(const clang::FunctionDecl* decl, const llvm::Function& code);
  void mark_views(const UserCode& code);

  const Origins& origins_;
  const Instantiator& instantiator_;
  clang::ASTContext& context_;
  clang::CodeGenerator& generator_;
  llvm::Module& module_;
  std::string suffix_;
  Catalog& catalog_;
  std::unique_ptr<clang::MangleContext> mangler_;
  llvm::DenseMap<const clang::Type*, TypeKey> keys_;
  llvm::StringMap<std::string> renamed_;
  Allocations allocations_;
};

}  // namespace riffle::extractor
