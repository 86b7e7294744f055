// Takes over the end of the compiler's work: it instantiates only the templates that riffle follows, and a
// model in place of each library function that has one. That is why extraction can cost less than a parse.
#pragma once

#include <clang/AST/ASTMutationListener.h>
#include <clang/Sema/Sema.h>
#include <llvm/ADT/MapVector.h>

#include <vector>

#include "extractor/policy/library_policy.hpp"

namespace clang {
class CodeGenerator;
}

namespace riffle::extractor {

/// Every function and global that the code has come to use, in order.
class UsedDecls : public clang::ASTMutationListener {
 public:
  void DeclarationMarkedUsed(const clang::Decl* decl) override;

  std::vector<clang::Decl*> all;
};

class ModelLoader;

class Instantiator {
 public:
  Instantiator(clang::Sema& sema, const Origins& origins, UsedDecls& used, ModelLoader& models)
      : sema_(sema), origins_(origins), used_(used), models_(models) {}

  clang::Sema& sema() const { return sema_; }

  /// What the code itself needs. Errors are the user's, and are reported.
  void instantiate_pending();
  /// The models, and whatever has been forced since. A function that fails here is only marked as broken.
  void instantiate_models();

  /// Declares a specialization and marks it as used; null if the arguments do not fit.
  clang::FunctionDecl* specialize(clang::FunctionTemplateDecl* pattern,
                                  llvm::ArrayRef<clang::TemplateArgument> arguments);
  clang::NamedDecl* lookup(std::initializer_list<llvm::StringRef> path) const;

  /// Makes calls go to the models, and takes the bodies of all that is not followed away.
  void redirect(clang::CodeGenerator& generator);

  /// For a function of a class that can run either as its model or as the library's own code (see
  /// prepare/representations.hpp): the class, the model, and a check that precedes the library's code. It can be looked
  /// up by the function or by its model.
  struct TwoWays {
    const clang::RecordDecl* subject = nullptr;
    bool member = false;
    bool inexact = false;
    clang::FunctionDecl* model = nullptr;
    clang::FunctionDecl* guard = nullptr;
  };
  const TwoWays* two_ways(const clang::FunctionDecl* function) const;
  /// Whether those are instantiated as well as their models.
  bool library_code = false;
  bool uses_two_ways() const { return !two_ways_.empty(); }

  /// `role` is "store" or "spawns".
  void add_stand_in(const clang::FunctionDecl* function, llvm::StringRef role);
  const clang::FunctionDecl* stand_in(const clang::FunctionDecl* function) const {
    return stand_ins_.lookup(function->getCanonicalDecl());
  }
  /// The functions that only the extractor's own code will call.
  std::vector<clang::FunctionDecl*> extras() const;

  Function::Following following(const clang::FunctionDecl* function) const {
    return following_.lookup(function->getCanonicalDecl());
  }
  bool broken(const clang::FunctionDecl* function) const { return broken_.contains(function->getCanonicalDecl()); }
  /// For a function inside the library or a model: the one that was called from outside, and first led to it.
  const clang::FunctionDecl* use_behind(const clang::FunctionDecl* function) const;
  /// For each class in use whose models have a `havoc`, the function that gives one any value.
  const llvm::MapVector<const clang::RecordDecl*, clang::FunctionDecl*>& havoc_functions() const {
    return havoc_functions_;
  }

 private:
  void keep_callables(const clang::FunctionDecl* function);
  bool follows(clang::FunctionDecl* function);
  clang::FunctionDecl* bridge(const clang::NamedDecl* model, clang::QualType result,
                              std::vector<clang::TemplateArgument> parameters, llvm::StringRef pattern = "bridge");
  llvm::StringRef text_constant(llvm::StringRef family, llvm::StringRef name);
  const clang::NamedDecl* with_members(const clang::NamedDecl* any, const clang::FunctionDecl* function,
                                       llvm::function_ref<bool(const clang::CXXMethodDecl*)> wanted);
  const clang::NamedDecl* with_name(const clang::NamedDecl* any, const clang::FunctionDecl* function);
  struct Substitute {
    clang::FunctionDecl* model = nullptr;
    bool native = false;  // the library's code is to be followed
  };
  Substitute substitute(clang::FunctionDecl* function, llvm::StringRef family, llvm::StringRef section = {});
  bool follows_library(clang::FunctionDecl* function, const Treatment& treatment, bool& modelled);

  clang::Sema& sema_;
  const Origins& origins_;
  UsedDecls& used_;
  ModelLoader& models_;
  std::size_t next_used_ = 0;
  llvm::DenseMap<const clang::FunctionDecl*, bool> followed_;
  llvm::DenseMap<const clang::FunctionDecl*, Function::Following> following_;
  llvm::MapVector<clang::FunctionDecl*, clang::FunctionDecl*> bridges_;
  llvm::MapVector<const clang::RecordDecl*, clang::FunctionDecl*> havoc_functions_;
  llvm::MapVector<const clang::FunctionDecl*, clang::FunctionDecl*> stand_ins_;
  llvm::MapVector<const clang::FunctionDecl*, TwoWays> two_ways_;
  std::vector<clang::FunctionDecl*> handed_;
  llvm::DenseSet<const clang::FunctionDecl*> broken_;
  llvm::DenseMap<const clang::Decl*, const clang::FunctionDecl*> needed_by_;
};

}  // namespace riffle::extractor
