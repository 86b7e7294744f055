// Where results are written. A run that fails leaves no older result to pass for its own, and no run loses an input.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <string_view>

#include "support/error.hpp"

namespace riffle::cli {

class OutputIsInput : public InputError {
  using InputError::InputError;
};

/// A path that was given to an option. A link stands for the file that it leads to. Members throw InputError.
class OutputFile {
 public:
  OutputFile(std::string option, std::string path);

  /// It is "-", or another name for standard output.
  bool is_standard_output() const { return kind_ == Kind::StandardOutput; }
  bool collides_with(const OutputFile& other) const;
  /// Whether there is something in it that `write` would lose.
  bool has_contents() const;
  /// The spec's name if it holds the artifact of a check, else empty.
  std::string spec_of_artifact() const;
  /// Whether its name is that of an artifact or a report.
  bool is_named_like_a_result() const;

  /// Removes it if riffle wrote it, and checks that it can be written. Any other file stays, as it may be an input.
  void clear() const;
  /// Throws OutputIsInput if it is one of these files, by any name.
  void spare(const std::set<std::string>& inputs) const;
  /// Does not throw.
  void remove() const;
  /// All or nothing, if it is a file.
  void write(std::string_view text) const;

 private:
  enum class Kind : std::uint8_t { File, StandardOutput, Stream };

  std::string head() const;

  std::string option_;
  std::string path_;
  std::filesystem::path target_;
  Kind kind_ = Kind::File;
};

/// To standard output. Throws InputError.
void print(std::string_view text);

/// Whether the descriptor is a terminal that understands escape sequences.
bool is_smart_terminal(int descriptor);
bool colour_is_welcome();

}  // namespace riffle::cli
