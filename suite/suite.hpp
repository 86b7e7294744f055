// Many checks, each with the verdicts that it must give. docs/suite.schema.json describes the file.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "verdicts/report.hpp"

namespace riffle::suite {

struct Expectation {
  verdicts::Verdict verdict = verdicts::Verdict::Holds;
  std::string code;  // of an inconclusive card; any but `budget` if empty
};

struct Case {
  std::string spec;
  std::string name;
  std::vector<std::string> arguments;  // of `riffle check`, but for the compiler's
  std::vector<std::string> flags;
  std::map<std::string, Expectation> expected;
  bool cited = false;  // it is the first of its spec, and the one that other specs' claims speak of

  std::string title() const { return spec + "/" + name; }
};

struct Result {
  const Case* of = nullptr;
  std::optional<verdicts::Report> report;
  std::vector<std::string> faults;  // empty if it passed
  double seconds = 0;
};

/// Paths in it stay relative to the file's folder. Throws InputError.
std::vector<Case> read_suite(const std::string& path);

/// How the report departs from what is expected. A gating card that is not mentioned must hold.
std::vector<std::string> departures(const Case& expecting, const verdicts::Report& report);

}  // namespace riffle::suite
