// Sorts a compiler's flags. One is kept unless it is known not to change the code, and the rest are named to the user.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace riffle::extractor {

/// Files by absolute path, each with its SHA-256.
using Digests = std::map<std::string, std::string>;

struct Flags {
  /// For Clang. An include folder is two words: its option, then its path.
  std::vector<std::string> kept;
  /// Those that may change the code, and that riffle cannot apply.
  std::set<std::string> unapplied;
  // What the last flag on each subject said, if any did.
  std::optional<bool> is_c;
  std::optional<bool> ndebug;
  std::optional<std::string> optimization;

  /// Adds flags that come later on the command line.
  void append(const Flags& later);
  bool operator==(const Flags&) const = default;
};

// These throw InputError, and add the files that they read to `read`.

/// Replaces each `@FILE` with its words.
std::vector<std::string> expand_response_files(const std::vector<std::string>& words, const std::string& directory,
                                               Digests& read);

/// Of a whole command line for GCC or Clang, which runs in `directory`.
Flags build_flags(const std::vector<std::string>& line, const std::string& directory, Digests& read);

/// Of the words after `--`. What Clang does not know is left for it to refuse. `absolute` makes their paths so.
Flags given_flags(const std::vector<std::string>& words, bool absolute, Digests& read);

}  // namespace riffle::extractor
