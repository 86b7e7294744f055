// A template has code only for the members that a unit uses, and none if it has no instance. A scan needs all the
// members of one instance of each template that may be a subject, so this asks for them, with arguments that fit where
// the unit gives none.
#pragma once

#include <llvm/ADT/DenseSet.h>

#include "extractor/frontend/user_code.hpp"

namespace riffle::extractor {

class ModelLoader;

struct Fitted {
  llvm::DenseSet<const clang::RecordDecl*> completed;
  llvm::DenseSet<const clang::RecordDecl*> made_up;  // of those
};

/// Marks the members as used, and so leaves their instantiation pending. Errors must be suppressed.
Fitted complete_subjects(const Origins& origins, clang::Sema& sema, ModelLoader& models);

/// The one that a scan calls. Null if no arguments fit.
clang::FunctionDecl* instance_of(const clang::FunctionTemplateDecl* pattern);
/// Those that are not deleted, with the first instance of each member template.
std::vector<clang::CXXMethodDecl*> methods_of(const clang::CXXRecordDecl* record);

}  // namespace riffle::extractor
