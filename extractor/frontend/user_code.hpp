// The user's declarations in one unit, and which of them must have code although nothing there uses them.
#pragma once

#include <clang/AST/GlobalDecl.h>
#include <clang/Sema/Sema.h>

#include <vector>

#include "extractor/frontend/origin.hpp"

namespace riffle::extractor {

struct UserCode {
  std::vector<clang::FunctionDecl*> functions;
  std::vector<clang::VarDecl*> variables;  // with static storage
  std::vector<clang::RecordDecl*> records;
};

/// Makes the system headers that hold what the spec names count as the user's.
void adopt_named(const spec::Declarations& spec, Origins& origins);
std::function<llvm::StringRef(const clang::FunctionDecl*)> roles_in(const spec::Declarations& spec,
                                                                    const Origins& origins);
/// With instantiations, and without templates' patterns.
UserCode index_user_code(const Origins& origins);

struct Wanted {
  struct Lambda {
    std::size_t handler;
    clang::FunctionDecl* call;
    LambdaMatch match;
  };

  std::vector<clang::GlobalDecl> decls;
  std::vector<clang::CXXConstructorDecl*> constructors;
  std::vector<Lambda> lambdas;
};

/// Marks as used all that the spec names, and every constructor that a pre-existing object may have had.
Wanted force_wanted(const spec::Declarations& spec, const UserCode& code, const Origins& origins, clang::Sema& sema);

bool has_complete_signature(const clang::FunctionDecl* function);

/// For a constructor or a destructor, the variant that works on an object of exactly that class.
clang::GlobalDecl global_decl(const clang::FunctionDecl* function);

/// The `void*` that C passes to a callback is what the callback casts it to.
clang::QualType meant_type(const clang::ParmVarDecl* parameter, const clang::FunctionDecl* function,
                           const Origins& origins);

}  // namespace riffle::extractor
