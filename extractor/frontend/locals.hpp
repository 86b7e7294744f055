// Tells the user's local variables from the compiler's temporaries in the IR. See extractor/variable_names.hpp.
#pragma once

#include <llvm/IR/Module.h>

#include "extractor/frontend/user_code.hpp"

namespace riffle::extractor {

/// Before code generation: gives each local variable and parameter an annotation with its name.
void annotate_locals(const UserCode& code);
/// After it: moves each of those names to the variable's `alloca`, and removes the annotation.
void name_locals(llvm::Module& module);

}  // namespace riffle::extractor
