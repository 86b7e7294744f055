// Results of compiling, kept in a folder. An entry is one file that appears whole or not at all, so runs can share the
// folder. Whatever goes wrong with it, the result is only a miss.
#pragma once

#include <llvm/Support/MemoryBuffer.h>

#include <optional>
#include <string>
#include <vector>

#include "extractor/cache/evidence.hpp"

namespace riffle::extractor {

/// Threads may share it.
class Cache {
 public:
  /// All that decides a result, but for files, this program and the environment.
  using Key = std::vector<std::string>;

  struct Entry {
    std::vector<llvm::StringRef> parts;  // the first is aligned as the file is
    Evidence evidence;
    std::shared_ptr<llvm::MemoryBuffer> file;  // holds the parts
  };

  /// With no folder, it keeps nothing.
  explicit Cache(std::optional<std::string> folder);

  bool enabled() const { return folder_.has_value(); }
  /// Whether there is an entry, even an outdated one.
  bool has(const Key& key) const;
  /// Empty if the entry is missing or damaged, or its evidence no longer holds.
  std::optional<Entry> load(const Key& key) const;
  void save(const Key& key, const Evidence& evidence, llvm::ArrayRef<llvm::StringRef> parts) const;

 private:
  std::string path_for(const Key& key) const;

  std::optional<std::string> folder_;
  std::string setting_;
  mutable EvidenceChecker checker_;
};

}  // namespace riffle::extractor
