// How each file is compiled: from the command line, or from a build's compile_commands.json.
#pragma once

#include <string>
#include <vector>

#include "extractor/cache/evidence.hpp"
#include "extractor/commands/flags.hpp"
#include "extractor/footprint.hpp"
#include "extractor/sources.hpp"

namespace riffle::extractor {

struct Command {
  enum class Role : std::uint8_t {
    Spec,
    Named,    // on the command line of a check
    InBuild,  // only in the compilation database, or any source of a scan
    Runtime,  // riffle's models of the C and C++ runtimes
  };

  std::string file;
  std::string directory;
  std::vector<std::string> flags;
  bool is_c = false;
  Role role = Role::Named;
  std::string fault;  // why the build's flags for it cannot be read

  /// Its path as the output shows it.
  std::string shown() const;
  /// Equal for commands that compile to the same.
  std::string identity() const;
};

/// Members throw InputError.
class Commands {
 public:
  explicit Commands(const Sources& sources);

  /// The spec if there is one, the named sources, the rest of the build, and last the runtime.
  const std::vector<Command>& all() const { return commands_; }
  /// Where these depart from the build, or choose among its ways: a sentence each.
  const std::set<std::string>& assumptions() const { return assumptions_; }
  /// Equal where the same files would be compiled in the same way.
  std::string identity() const;
  /// Of an extraction that used `inputs`, also read `others`, and learned that from the file system.
  Footprint footprint(const Digests& inputs, Digests others, const Evidence& evidence) const;

 private:
  /// A file, and how the build compiles it.
  struct Entry {
    std::string file;
    std::string directory;
    Flags flags;
    bool is_c = false;
    std::string fault;
  };

  void load_database(const std::string& given);
  Entry for_file(const std::string& file) const;
  Entry for_spec(const Sources& sources) const;
  Command command_for(const Entry& entry, Command::Role role);

  Digests read_;
  Flags given_;
  Flags given_absolute_;  // for a unit that is compiled in another folder
  std::vector<Entry> database_;
  std::vector<Command> commands_;
  std::set<std::string> assumptions_;
};

}  // namespace riffle::extractor
