#pragma once

#include <clang/Lex/HeaderSearchOptions.h>
#include <llvm/Support/VirtualFileSystem.h>

namespace riffle::extractor {

/// The part of `files` that the compiler may read: all of it, unless confine_compiler has been called.
llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> readable_files(llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> files,
                                                               const clang::HeaderSearchOptions& search);

}  // namespace riffle::extractor
