// Which types are locks, atomics or threads, and which classes hold them.
#pragma once

#include <llvm/ADT/SetVector.h>

#include "extractor/frontend/origin.hpp"

namespace riffle::extractor {

enum class Synchronizer : std::uint8_t { None, Atomic, Lock, Thread };

/// A condition variable and a strand count as locks, and a project's own wrappers as what they wrap.
Synchronizer synchronizer(clang::QualType type);
/// Through arrays, containers, pointers and references.
Synchronizer synchronizer_within(clang::QualType type);

/// What a field holds in its own bytes, in a container, or behind a pointer.
clang::QualType innermost(clang::QualType type);
/// In lower case. Empty for an operator, a constructor and the like.
std::string lower_name(const clang::NamedDecl* decl);
/// Whether it has no methods but those that make, assign, compare and destroy it.
bool is_plain(const clang::RecordDecl* record);

/// Whether it is, holds or points to a class of the user's that has locks or atomics for its own methods.
bool guards_itself(clang::QualType type, const Origins& origins);

/// What a class holds, directly or behind pointers of its own.
struct Holdings {
  using Fields = llvm::SmallSetVector<const clang::FieldDecl*, 4>;
  using Records = llvm::SmallSetVector<const clang::RecordDecl*, 4>;

  Holdings(const clang::RecordDecl* record, const Origins& origins);

  bool synchronizes() const { return !own.empty() || !inherited.empty() || is_composite; }

  Fields own;        // its locks, atomics and threads, and those of `hidden`
  Fields inherited;  // those of its bases
  Fields of_parts;   // those of the other classes that it holds
  Records bases;
  Records parts;
  Records hidden;  // the parts that are only its implementation
  bool has_data = false;
  bool is_composite = false;  // it has locks or atomics, but only in its parts, and no thread

 private:
  void add(const clang::RecordDecl* record, Fields& found, int depth);

  const clang::RecordDecl* whole_;
  const Origins& origins_;
};

}  // namespace riffle::extractor
