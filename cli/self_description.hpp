// The man page and shell completion, made from the same definitions as --help.
#pragma once

#include <string>
#include <vector>

namespace riffle::cli {

struct Synopsis {
  struct Option {
    std::string name;   // with its dashes, unless it is positional
    std::string value;  // empty for a flag
    std::string description;
    bool required = false;
  };

  std::string name;
  std::string description;
  std::vector<Option> options;
};

std::string manual_page(const std::string& summary, const std::vector<Synopsis>& commands);
/// `shell` is bash, zsh or fish.
std::string completion_script(const std::string& shell, const std::vector<Synopsis>& commands);

}  // namespace riffle::cli
