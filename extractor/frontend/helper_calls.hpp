// A model calls its helpers by their plain names, with arguments of the user's types. Argument-dependent lookup would
// then also find the user's functions of those names, and might prefer one.
#pragma once

namespace clang {
class Decl;
}

namespace riffle::extractor {

/// If the declaration is a namespace of models, turns that lookup off for each call in it that names a helper. So a
/// helper must be declared before its use. A call that finds no helper with parameters, and an operator, keep it.
void bind_helper_calls(clang::Decl* decl);

}  // namespace riffle::extractor
