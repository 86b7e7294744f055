#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "spec/declarations.hpp"

namespace riffle::extractor {

/// What the user asked to have checked.
struct Sources {
  std::string spec;  // of a scan: its facts, if it has any
  std::optional<std::string> spec_name;
  std::vector<std::string> files;
  std::optional<std::string> build_directory;
  std::vector<std::string> flags;
  unsigned jobs = 1;
  std::optional<std::string> cache_folder;
  /// Lets extraction leave its memory to the end of the process.
  bool exits_soon = false;
  /// Runs the IR verifier after the passes, for tests.
  bool verifies = false;
  /// Off, the model keeps all the code that runs. Tests compare its verdicts with the slice's.
  bool slices = true;
  /// Also gives the IR that the model is lowered from.
  bool lists_ir = false;
  /// No source has to compile, and each is surveyed for the subjects of a scan.
  bool scans = false;
};

/// Hears how extraction goes, on any thread. Either may be empty.
struct Observer {
  std::function<void(const spec::Declarations&)> on_spec;
  std::function<void(std::size_t done, std::size_t all)> on_unit;
};

}  // namespace riffle::extractor
