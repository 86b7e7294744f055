// Results of compiling, kept in a folder. An entry is one file that appears whole or not at all, so runs can share the
// folder. Whatever goes wrong with it, the result is only a miss.
#pragma once

#include <llvm/Support/MemoryBuffer.h>

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "extractor/cache/evidence.hpp"

namespace riffle::extractor {

class Cache {
 public:
  struct Entry {
    nlohmann::json data;
    Evidence evidence;
    llvm::StringRef blob;
    std::unique_ptr<llvm::MemoryBuffer> file;  // holds the blob
  };

  /// With no folder, it keeps nothing.
  explicit Cache(std::optional<std::string> folder);

  bool enabled() const { return folder_.has_value(); }
  /// `key` is all that decides the result, but for files, this program and the environment. Empty if the entry is
  /// missing or damaged, or its evidence no longer holds.
  std::optional<Entry> load(const nlohmann::json& key) const;
  void save(const nlohmann::json& key, const Evidence& evidence, const nlohmann::json& data,
            llvm::StringRef blob = {}) const;

 private:
  std::string path_for(const nlohmann::json& key) const;

  std::optional<std::string> folder_;
  nlohmann::json setting_;
};

}  // namespace riffle::extractor
