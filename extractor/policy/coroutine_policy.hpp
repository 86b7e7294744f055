// Which promises and awaiters are run as they are written. See library/models/coroutines.hpp.
#pragma once

#include "extractor/frontend/origin.hpp"

namespace riffle::extractor {

/// If the class is a `__riffle::Bodies<T>`, gives it the value that is true of T: no template can ask that.
void answer_about_bodies(clang::TagDecl* tag, const Origins& origins);
/// Whether it is the model that awaits a handler, which the extractor finds by the type of its parameter.
bool is_driver(const clang::FunctionDecl* function);

}  // namespace riffle::extractor
