// Which library code is followed, which has a model, and which counts as having no body.
#pragma once

#include "extractor/frontend/origin.hpp"

namespace riffle::extractor {

/// The models of iterators that are a pointer. Their other members work in both representations.
inline constexpr const char* kPointerIterator = "pointer_iterator";

struct Treatment {
  /// The namespace in library/models that may have a model of it, if any.
  llvm::StringRef models;
  /// Whether its own code is followed where there is no model.
  bool follow = true;
  /// For a class that has two representations (see prepare/representations.hpp): its kind of group.
  llvm::StringRef group;
};

/// The classes with one kind of group and one element type form a group.
struct Group {
  llvm::StringRef kind;
  clang::QualType element;  // null if it makes no difference
};

bool is_standard(const clang::Decl* decl);
Treatment treatment_of(const clang::FunctionDecl* function, const Origins& origins);
Family family_of(const clang::RecordDecl* record);
Treatment treatment_of(const clang::RecordDecl* record);
std::optional<Group> group_of(const clang::RecordDecl* record);
/// The class that a standard function belongs to or, if it is no member, the first one with models that it takes or
/// gives.
const clang::RecordDecl* subject_of(const clang::FunctionDecl* function);
/// A class with two representations whose fields the function's body uses, if there is one.
const clang::RecordDecl* class_opened_by(const clang::FunctionDecl* function);
/// Whether the models can stand for the class as it was instantiated: they call no allocator.
bool has_standard_allocator(const clang::RecordDecl* record);
/// Whether a third party's class is a small wrapper around a lock, an atomic or a class of the user's.
bool is_wrapper(const clang::RecordDecl* record, const Origins& origins);
/// What a function is called among the models: "construct" for a constructor, "index" for operator[].
llvm::StringRef model_name(const clang::FunctionDecl* function);

/// A string that the compiler has built as a constant has the library's layout, so this has it built at start-up.
void initialize_by_models(clang::VarDecl* variable);

}  // namespace riffle::extractor
