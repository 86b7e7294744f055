// Users' text on a terminal.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "spec/declarations.hpp"

namespace riffle::verdicts {

/// With control characters spelled out, so that none can move the cursor or change colours.
std::string printable(std::string_view text, bool keep_lines = false);

class SourceLines {
 public:
  /// Trimmed and printable; empty if the file cannot be read.
  std::string at(const Location& location);

 private:
  std::map<std::string, std::vector<std::string>> files_;
};

}  // namespace riffle::verdicts
