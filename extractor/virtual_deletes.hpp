// `delete` on a class with a virtual destructor is one virtual call, which also frees the object. Where that call leads
// to no known code, the object must die all the same.
#pragma once

#include <llvm/IR/Module.h>

namespace riffle::extractor {

inline constexpr const char* kDeletesMetadata = "riffle.deletes";

/// For IR as Clang has made it. There, only `delete` tests for null the very value on which it then makes a call, and
/// no other.
void mark_virtual_deletes(llvm::Module& module);

}  // namespace riffle::extractor
