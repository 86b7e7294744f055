// The one place that decides whether a class is a wrapper around a lock, as projects write for their mutexes.
// The library policy follows a third party's wrappers, `init` counts them as locks, and a function with no body that
// is handed one may lock it.
#pragma once

#include <clang/AST/Type.h>

#include "extractor/catalog.hpp"

namespace riffle::extractor {

/// For a pointer or a reference, the answer is that of what it refers to, but at most `Small`.
LockWrapper lock_wrapper(clang::QualType type);

}  // namespace riffle::extractor
