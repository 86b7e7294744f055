// How each file is compiled: from the command line, or from a build's compile_commands.json.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "extractor/cache/evidence.hpp"
#include "extractor/footprint.hpp"
#include "extractor/frontend/flags.hpp"
#include "extractor/sources.hpp"

namespace riffle::extractor {

struct Command {
  std::string file;
  std::string directory;
  std::vector<std::string> flags;
  bool is_c = false;
  bool is_spec = false;
  /// Where this departs from the build, or chooses among its ways: a sentence each.
  std::set<std::string> assumptions;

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
  /// Of an extraction that compiled these inputs, and learned that from the file system.
  Footprint footprint(const Digests& inputs, const Evidence& evidence) const;

 private:
  /// A file, and how the build compiles it.
  struct Entry {
    std::string file;
    std::string directory;
    Flags flags;
    bool is_c = false;
    std::set<std::string> assumptions;
    std::string fault;  // why its flags cannot be read; an error only once they are needed
  };

  void load_database(const std::string& given);
  Entry for_file(const std::string& file) const;
  Command finish(const Entry& entry, bool is_spec = false) const;

  const Sources& sources_;
  Digests read_;
  Flags given_;
  Flags given_absolute_;  // for a unit that is compiled in another folder
  std::vector<Entry> database_;
  std::vector<bool> picked_;
};

bool mentions(std::string_view text, std::string_view identifier);
/// By its looks alone: a wrong yes only costs a parse.
bool defines(std::string_view text, std::string_view qualified_function);

}  // namespace riffle::extractor
