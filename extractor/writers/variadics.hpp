#pragma once

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Regex.h>

#include <string>

#include "extractor/catalog.hpp"

namespace riffle::extractor {

/// In a caller's Usage::writes, if the callee may write through that one of its variadic pointers. The IR has no
/// const, and no types behind pointers.
inline DeclKey variadic_key(const std::string& callee, int pointer) {
  return callee + " ... " + std::to_string(pointer);
}

/// Whether the format of a printf has `%n`.
inline bool stores_count(llvm::StringRef format) {
  static const llvm::Regex kCount("(^|[^%])(%%)*%[^a-zA-Z%]*[hljztq]*n");
  return format.contains('n') && kCount.match(format);
}

}  // namespace riffle::extractor
