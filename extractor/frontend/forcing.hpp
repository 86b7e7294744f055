// A compiler generates code only for what a unit uses or exports. riffle forces out more: whatever a spec could name as
// a handler or a cell, and each constructor that a pre-existing object may have had. See units/demands.hpp for the
// parts that wait until a spec does name them.
#pragma once

#include "extractor/frontend/instantiator.hpp"
#include "extractor/frontend/user_code.hpp"
#include "extractor/units/demands.hpp"

namespace riffle::extractor {

/// Makes the system headers that hold what the spec names count as the user's. Fills in the scopes of `latent`.
void adopt_demanded(const Demands& demands, Origins& origins, Latent& latent);

/// Instantiates the members of templates that the spec names. Fills in the templates of `latent`.
void instantiate_demanded(const Demands& demands, const UserCode& code, const Origins& origins, clang::Sema& sema,
                          Latent& latent);

/// What must have code although nothing in the unit may use it.
struct Forced {
  std::vector<clang::GlobalDecl> decls;
  std::vector<clang::CXXConstructorDecl*> constructors;
  llvm::DenseMap<const clang::FunctionDecl*, std::vector<LambdaSite>> lambdas;  // by the function that has them

  /// Marks it as used, unless it can have no code.
  bool add(clang::FunctionDecl* function, clang::Sema& sema);
};

Forced force_user_code(const UserCode& code, const Origins& origins, clang::Sema& sema);

/// Gives each of these functions that the spec names in `store` or `spawns` its stand-in. Fills in the functions of
/// `latent`.
void add_stand_ins(const Demands& demands, llvm::ArrayRef<clang::FunctionDecl*> functions, const Origins& origins,
                   Instantiator& instantiator, Forced& forced, Latent& latent);

}  // namespace riffle::extractor
