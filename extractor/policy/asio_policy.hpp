// Which of Asio's classes and functions have a model, which are followed, and which count as having no body.
#pragma once

#include "extractor/policy/library_policy.hpp"

namespace riffle::extractor {

/// Whether it belongs to Asio or Beast, also where a project carries its own copy of them.
bool in_asio(const clang::Decl* decl);
Family family_in_asio(const clang::RecordDecl* record);
Treatment treatment_in_asio(const clang::RecordDecl* record);
Treatment treatment_in_asio(const clang::FunctionDecl* function);

}  // namespace riffle::extractor
