#pragma once

#include <llvm/ADT/SmallString.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FileUtilities.h>

#include "spec/error.hpp"

namespace riffle::suite {

/// Empty at first, and removed again.
class TemporaryFile {
 public:
  TemporaryFile() {
    if (const std::error_code error = llvm::sys::fs::createTemporaryFile("riffle", "", path_))
      throw InputError("cannot make a temporary file: {}", error.message());
    remover_.setFile(path_);
  }
  llvm::StringRef path() const { return path_; }

 private:
  llvm::SmallString<128> path_;
  llvm::FileRemover remover_;
};

}  // namespace riffle::suite
