// Running riffle as a user does, and reading what it wrote.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "support/files.hpp"

namespace riffle::testing {

namespace fs = std::filesystem;
using Json = nlohmann::json;

fs::path source_root();
std::string read_file(const fs::path& path);
std::string shell_word(std::string_view text);
/// The text with everything but letters and digits as `_`.
std::string test_name(std::string text);

struct Result {
  int exit = 0;
  std::string out;
  std::string err;
};

/// Runs a bash script in the folder, with `riffle` on the PATH.
Result run(const fs::path& folder, const std::string& script);

class Scratch : public TemporaryFolder {
 public:
  std::string write(const fs::path& name, std::string_view text) const;
  Result run(const std::string& script) const { return testing::run(path(), script); }
};

/// Null if there is none.
const Json* find_card(const Json& artifact, const std::string& name);
/// "holds", "violated", "inconclusive:CODE", "missing", or "stale" for a card that holds beside a violated
/// `stale-read:` card.
std::string verdict_of(const Json& artifact, const std::string& card);
std::map<std::string, std::string> verdicts_of(const Json& artifact);
/// How the document departs from docs/KIND.schema.json; empty if it does not.
std::string schema_faults(const Json& document, const std::string& kind = "verdicts");

}  // namespace riffle::testing
