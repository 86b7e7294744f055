#pragma once

#include "extractor/survey/naming.hpp"

namespace riffle::extractor {

/// Adds the function's routine, those of the lambdas that it starts or registers, and the constants in its calls.
void survey_function(const clang::FunctionDecl* function, Naming& naming, Survey& survey);

}  // namespace riffle::extractor
