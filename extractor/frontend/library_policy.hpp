// Which library code is followed, which has a model, and which counts as having no body.
#pragma once

#include "extractor/frontend/origin.hpp"

namespace riffle::extractor {

struct Treatment {
  /// The namespace in library/models that may have a model of it, if any.
  llvm::StringRef models;
  /// Whether its own code is followed where there is no model.
  bool follow = true;
};

bool is_standard(const clang::Decl* decl);
Treatment treatment_of(const clang::FunctionDecl* function, const Origins& origins);
Family family_of(const clang::RecordDecl* record);
/// Whether a third party's class is a small wrapper around a lock, an atomic or a class of the user's.
bool is_wrapper(const clang::RecordDecl* record, const Origins& origins);
/// What a function is called among the models: "construct" for a constructor, "index" for operator[].
llvm::StringRef model_name(const clang::FunctionDecl* function);

/// A string that the compiler has built as a constant has the library's layout, so this has it built at start-up.
void initialize_by_models(clang::VarDecl* variable);

}  // namespace riffle::extractor
