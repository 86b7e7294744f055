// Reads what Clang's capability attributes say that a function does to locks.
#pragma once

#include <clang/AST/Decl.h>

#include "extractor/catalog.hpp"

namespace riffle::extractor {

/// Sets `locking` and `of_guard`. `symbol_of` names a global that is a lock or leads to one.
void describe_locking(const clang::FunctionDecl* decl, llvm::function_ref<std::string(const clang::VarDecl*)> symbol_of,
                      Function& function);

}  // namespace riffle::extractor
