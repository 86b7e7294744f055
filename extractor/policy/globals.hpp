// Which of a third party's functions work on global state, and so cannot be taken for a function with no body.
#pragma once

#include "extractor/frontend/origin.hpp"

namespace riffle::extractor {

/// Whether its body, or that of a function that it calls by name, uses a global variable or the user's code.
bool reaches_globals(const clang::FunctionDecl* function, const Origins& origins);

}  // namespace riffle::extractor
