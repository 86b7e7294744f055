// Keys in Usage::writes for what a function changes without naming it.
#pragma once

#include "extractor/catalog.hpp"

namespace riffle::extractor {

/// What a variable or a field points to.
inline DeclKey pointee_key(const DeclKey& pointer) { return "*" + pointer; }

/// A class is overwritten if the function that is handed one of its objects has no body in any unit.
inline DeclKey handed_key(const DeclKey& function, const DeclKey& record) { return function + '\n' + record; }

/// The function and the class of a handed_key. Any other key has no function.
inline std::pair<DeclKey, DeclKey> split_handed_key(const DeclKey& key) {
  const std::size_t middle = key.find('\n');
  return middle == DeclKey::npos ? std::pair(DeclKey(), key) : std::pair(key.substr(0, middle), key.substr(middle + 1));
}

}  // namespace riffle::extractor
