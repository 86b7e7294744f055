// Runs a scan: compiles the sources once, finds the subjects, and checks each in a process of its own.
#pragma once

#include "cli/commands.hpp"
#include "cli/progress.hpp"
#include "extractor/codebase.hpp"
#include "scan/subject.hpp"
#include "verdicts/scan.hpp"

namespace riffle::cli {

/// Members throw InputError.
class Scanner {
 public:
  Scanner(const extractor::Sources& sources, const ScanOptions& options);

  /// Those that the options select, in the order of their names. Throws if no unit compiles.
  std::vector<scan::Subject> subjects();
  /// Without the functions that the sources only declare.
  spec::Declarations spec_for(const scan::Subject& subject) const;
  const extractor::Codebase& codebase() const { return codebase_; }

  /// It has only subjects, findings, skipped units and files.
  verdicts::Scan run(const verdicts::Scan::Shard& shard);

 private:
  /// As the artifact of a scan of this one alone. It leaves the process unfit for another.
  std::string check(const scan::Subject& subject) const;
  verdicts::Scan result_of(const scan::Subject& subject, const spec::Declarations& spec, verdicts::Report report) const;
  std::string settings() const;

  const extractor::Sources& sources_;
  const ScanOptions& options_;
  StatusLine status_;
  extractor::Codebase codebase_;
  spec::Declarations facts_;
  scan::Functions functions_;
};

}  // namespace riffle::cli
