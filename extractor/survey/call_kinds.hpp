// What a call does to locks, threads and containers, as far as its callee's name and its types tell.
#pragma once

#include <clang/AST/ExprCXX.h>

namespace riffle::extractor {

/// A call or a construction.
struct Invocation {
  /// Empty for any other node.
  static std::optional<Invocation> of(const clang::Stmt* node);

  const clang::FunctionDecl* callee = nullptr;  // null for a call through a pointer
  const clang::Expr* object = nullptr;
  llvm::ArrayRef<const clang::Expr*> arguments;
  clang::QualType result;
};

enum class CallKind : std::uint8_t {
  Other,
  Locks,
  Unlocks,
  NeedsLock,  // it waits for a condition, or asserts that a lock is held
  InitializesLock,
  DestroysLock,
  StartsThread,
  PostsTask,
  Joins,
  Inserts,
  Counts,  // on an atomic
};

CallKind kind_of(const Invocation& call);
/// Whether an object of this type holds a lock for as long as it lives.
bool is_guard(clang::QualType type);
/// Whether a value of the type points into something that it does not own.
bool is_borrowing(clang::QualType type);

bool is_callable(clang::QualType type);

}  // namespace riffle::extractor
