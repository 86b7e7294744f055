#pragma once

#include <map>
#include <set>
#include <string>

namespace riffle::extractor {

/// What an extraction depends on besides the user's code that it compiled.
struct Footprint {
  /// The database, response files, and the files of units that were not linked: by shown path, each with its SHA-256.
  std::map<std::string, std::string> build_inputs;
  /// The places among the user's folders where a file was looked for in vain.
  std::set<std::string> absent;
  /// Every file that was read, the system's too, by absolute path.
  std::set<std::string> read;
};

}  // namespace riffle::extractor
