// The user's declarations in one unit.
#pragma once

#include <clang/AST/GlobalDecl.h>
#include <clang/Sema/Sema.h>

#include <vector>

#include "extractor/frontend/origin.hpp"

namespace riffle::extractor {

/// Visits the declarations in a scope and all below it, as far as `visit` returns true. It sees templates' instances,
/// and not the insides of their patterns.
void walk_declarations(const clang::DeclContext* scope, llvm::function_ref<bool(clang::Decl*)> visit);

struct UserCode {
  std::vector<clang::FunctionDecl*> functions;
  std::vector<clang::VarDecl*> variables;  // with static storage
  std::vector<clang::RecordDecl*> records;
};

/// With instantiations, and without templates' patterns.
UserCode index_user_code(const Origins& origins);

/// A lambda that a spec can pick as a handler.
struct LambdaSite : Lambda {
  std::vector<clang::FunctionDecl*> calls;  // its operator(), or the instances of a generic one
};

/// In the order of the text, without those inside other lambdas. Their symbols are not filled in.
std::vector<LambdaSite> lambdas_in(const clang::FunctionDecl* function, const Origins& origins);

bool has_complete_signature(const clang::FunctionDecl* function);

/// For a constructor or a destructor, the variant that works on an object of exactly that class.
clang::GlobalDecl global_decl(const clang::FunctionDecl* function);

/// The `void*` that C passes to a callback is what the callback casts it to.
clang::QualType meant_type(const clang::ParmVarDecl* parameter, const clang::FunctionDecl* function,
                           const Origins& origins);

}  // namespace riffle::extractor
