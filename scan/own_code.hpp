#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace riffle::scan {

/// Which files are the project's own, and not tests, or vendored, generated or fetched code. Paths are as the output
/// shows them.
class OwnCode {
 public:
  /// `named` are the sources on the command line, which count in any case.
  OwnCode(const std::vector<std::string>& units, const std::vector<std::string>& named,
          const std::optional<std::string>& build_directory);

  bool has(const std::string& file) const;
  bool is_named(const std::string& file) const;
  bool is_test(const std::string& file) const;

 private:
  std::set<std::filesystem::path> named_;
  std::filesystem::path base_;   // from which the names of folders count
  std::filesystem::path root_;   // outside of which nothing is the project's
  std::filesystem::path build_;  // empty unless the build has a folder of its own
};

}  // namespace riffle::scan
