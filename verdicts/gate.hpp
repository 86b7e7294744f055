#pragma once

#include "verdicts/report.hpp"

namespace riffle::verdicts {

struct Gate {
  std::vector<std::string> require_holds;
  bool require_all = false;
  bool strict_coverage = false;

  /// Throws InputError if a required card is not one of the spec's.
  void validate(const std::string& spec, const std::vector<std::string>& cards) const;
  /// Why the report does not pass; empty if it does.
  std::vector<std::string> failures(const Report& report) const;
};

}  // namespace riffle::verdicts
