// What a check, a scan and a merge write: an artifact, SARIF, and text for people.
#pragma once

#include <optional>

#include "cli/output_file.hpp"
#include "verdicts/sarif.hpp"

namespace riffle::cli {

/// Members throw InputError.
class Outputs {
 public:
  /// The paths that were given to `--output` and `--sarif`.
  Outputs(const std::optional<std::string>& artifact, const std::optional<std::string>& sarif);

  /// Whether standard output is left for people.
  bool prints_text() const;
  /// These two are those of OutputFile, for either file.
  bool have_contents() const;
  void spare(const std::set<std::string>& inputs) const;

  /// Of a Report or a Scan.
  template <class Result>
  void write(const Result& result) const {
    if (artifact_) artifact_->write(verdicts::dump(verdicts::artifact(result)));
    if (sarif_) sarif_->write(verdicts::dump(verdicts::sarif(result)));
  }

 private:
  std::optional<OutputFile> artifact_;
  std::optional<OutputFile> sarif_;
};

}  // namespace riffle::cli
