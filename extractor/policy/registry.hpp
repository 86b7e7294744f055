// Which of a third party's classes and functions have a model, and which of its code is left out. Each file in
// library/third_party says so itself, with the macros of models/base.hpp, and this reads that from its text.
#pragma once

#include "extractor/policy/library_policy.hpp"

namespace riffle::extractor {

struct Registration {
  Family family = Family::None;
  Treatment treatment;
};

/// Null unless a model names the class, or a base of it as that of generated classes.
const Registration* registration_of(const clang::RecordDecl* record);
/// The namespace of models for a function that is no member, if there is one.
llvm::StringRef models_of_free_function(const clang::FunctionDecl* function);
/// Whether it is or lies in a class that a library's tool wrote, such as a protobuf message.
bool is_generated(const clang::Decl* decl);
/// As `absl/`. What an #include names so is a system header.
std::vector<llvm::StringRef> starts_of_library_headers();
/// Whether a model tests this macro, by which a library is configured.
bool is_read_by_a_model(llvm::StringRef macro);
/// Whether it lies in a scope whose code is too costly to follow, and decides little.
bool is_left_out(const clang::NamedDecl* decl);

}  // namespace riffle::extractor
