#pragma once

#include <string>

#include "extractor/catalog.hpp"

namespace riffle::extractor {

/// In a caller's Usage::writes, if it passes that one of the callee's variadic pointers as non-const. The IR has no
/// const.
inline DeclKey variadic_key(const std::string& callee, int pointer) {
  return callee + " ... " + std::to_string(pointer);
}

}  // namespace riffle::extractor
