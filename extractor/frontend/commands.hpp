// How each file is compiled: from the command line, or from a build's compile_commands.json.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "extractor/cache/evidence.hpp"
#include "extractor/sources.hpp"

namespace riffle::extractor {

struct Command {
  std::string file;
  std::string directory;
  std::vector<std::string> flags;
  bool is_c = false;
  bool is_spec = false;

  /// Equal for equal commands.
  std::string identity() const;
};

/// Members throw InputError.
class Commands {
 public:
  explicit Commands(const Sources& sources);

  Command spec() const;
  std::vector<Command> given() const;
  /// Whether the units are riffle's to pick from the build.
  bool picks() const { return !database_.empty() && sources_.files.empty(); }
  /// The build's units that have not been picked yet and whose text passes.
  std::vector<Command> pick(const std::function<bool(std::string_view text)>& wanted, Evidence& evidence);
  /// Equal where the same files would be compiled in the same way.
  std::string identity() const;

 private:
  Command for_file(const std::string& file) const;
  Command finish(Command command) const;

  const Sources& sources_;
  std::vector<Command> database_;
  std::vector<bool> picked_;
};

bool mentions(std::string_view text, std::string_view identifier);
/// By its looks alone: a wrong yes only costs a parse.
bool defines(std::string_view text, std::string_view qualified_function);

}  // namespace riffle::extractor
