#include "verdicts/terminal.hpp"

#include <fmt/core.h>

#include <fstream>

namespace riffle::verdicts {

std::string printable(std::string_view text, bool keep_lines) {
  std::string shown;
  for (std::size_t index = 0; index < text.size(); ++index) {
    const auto byte = static_cast<unsigned char>(text[index]);
    const bool c1 = byte == 0xc2 && index + 1 < text.size() && static_cast<unsigned char>(text[index + 1]) < 0xa0;
    if (c1) {
      shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[++index]));
    } else if (byte == '\t') {
      shown += ' ';
    } else if ((byte < 0x20 && !(keep_lines && byte == '\n')) || byte == 0x7f) {
      shown += fmt::format("\\x{:02x}", byte);
    } else {
      shown += text[index];
    }
  }
  return shown;
}

std::string wrapped(std::string_view text, std::size_t indent, std::size_t hang) {
  constexpr std::size_t kWidth = 100;
  const std::string visible = printable(text);
  std::string out;
  for (std::string_view rest = visible; !rest.empty(); indent = hang) {
    std::size_t end = rest.size() + indent <= kWidth ? rest.size() : rest.rfind(' ', kWidth - indent);
    if (end == std::string_view::npos) end = std::min(rest.find(' '), rest.size());
    out += fmt::format("{:{}}{}\n", "", indent, rest.substr(0, end));
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
  return out;
}

std::string_view SourceLines::line(const Location& location) {
  const auto [file, added] = files_.try_emplace(location.file);
  if (added) {
    std::ifstream in(location.file);
    for (std::string line; std::getline(in, line);) file->second.push_back(std::move(line));
  }
  if (location.line < 1 || location.line > std::ssize(file->second)) return {};
  std::string_view line = file->second[location.line - 1];
  if (line.starts_with("\xef\xbb\xbf")) line.remove_prefix(3);
  return line.substr(0, line.find_last_not_of('\r') + 1);
}

std::string SourceLines::at(const Location& location) {
  constexpr std::size_t kMaxShown = 160;
  std::string_view line = this->line(location);
  line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
  line = line.substr(0, line.find_last_not_of(" \t\r") + 1);
  if (line.size() <= kMaxShown) return printable(line);
  std::size_t cut = kMaxShown;
  while (cut > 0 && (line[cut] & 0xc0) == 0x80) --cut;
  return printable(line.substr(0, cut)) + "...";
}

}  // namespace riffle::verdicts
