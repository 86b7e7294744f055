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
  /// Whether the code that is followed may still be left out, as prepare/library_code.hpp decides.
  bool on_demand = false;
};

/// The classes with one kind of group and one element type form a group.
struct Group {
  llvm::StringRef kind;
  clang::QualType element;  // null if it makes no difference
};

bool is_standard(const clang::Decl* decl);
/// Neither the user's, nor the standard library's, nor the C library's.
bool is_third_party(const clang::Decl* decl, const Origins& origins);
/// Whether code that is followed may use the private fields of this class of a third party's.
bool has_code(const clang::RecordDecl* record);
Treatment treatment_of(const clang::FunctionDecl* function, const Origins& origins);
/// Null if the class declares no type of that name.
clang::QualType member_type(const clang::RecordDecl* record, llvm::StringRef name);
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
