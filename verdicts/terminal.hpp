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

/// Printable, in lines of 100 columns: the first indented by `indent`, the others by `hang`.
std::string wrapped(std::string_view text, std::size_t indent, std::size_t hang);

class SourceLines {
 public:
  /// Without its ending; empty if the file cannot be read.
  std::string_view line(const Location& location);
  /// Trimmed and printable.
  std::string at(const Location& location);

 private:
  std::map<std::string, std::vector<std::string>> files_;
};

}  // namespace riffle::verdicts
