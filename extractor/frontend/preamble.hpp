// The includes at the head of a file are most of its parse, and seldom change. The compiler's state after them is
// cached.
#pragma once

#include <clang/Frontend/CompilerInstance.h>

#include <set>

#include "extractor/cache/cache.hpp"
#include "extractor/frontend/backlog.hpp"
#include "extractor/frontend/commands.hpp"

namespace riffle::extractor {

/// The files that a unit has read, by absolute path. The user's own have their SHA-256.
using FilesRead = std::map<std::string, std::string>;

class Preamble {
 public:
  /// `evidence` is the unit's.
  Preamble(const Cache& cache, const Command& command, clang::CompilerInstance& compiler, Evidence& evidence);

  /// Before there is a preprocessor. Whether the cache has one that the file still begins with.
  bool find(llvm::vfs::InMemoryFileSystem& memory);
  /// If it was found: once there is an ASTContext, and then once the parser is initialized.
  void attach();
  void restore(Backlog& backlog, FilesRead& files);

  /// If it was not: before the first token, and then at the file's own first one.
  void watch();
  void save(const clang::Token& first, const Backlog& backlog, const FilesRead& files) const;

 private:
  llvm::StringRef text() const;

  const Cache& cache_;
  nlohmann::json key_;
  clang::CompilerInstance& compiler_;
  Evidence& evidence_;
  std::optional<Cache::Entry> entry_;
  std::multiset<std::string> pushed_macros_;
};

}  // namespace riffle::extractor
