#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/output_file.hpp"
#include "support/digest.hpp"
#include "support/files.hpp"
#include "verdicts/artifact_reader.hpp"
#include "verdicts/scan_text.hpp"
#include "verdicts/story.hpp"
#include "verdicts/terminal.hpp"

namespace riffle::cli {
namespace {

template <class Result>
void add_changes(const Result& result, std::vector<std::string>& failures) {
  for (const auto* files : {&result.inputs, &result.build_inputs}) {
    for (const auto& [path, digest] : *files) {
      const std::optional<std::string> now = read_file(path);
      if (!now || digest_of(*now) != digest)
        failures.push_back(fmt::format("{} {}", path, now ? "has changed" : "is missing"));
    }
  }
  for (const std::string& path : result.absent) {
    if (std::error_code ignored; std::filesystem::exists(path, ignored))
      failures.push_back(fmt::format("{} is new, where the compiler looked for it", path));
  }
}

int conclude(const std::string& summary, const std::vector<std::string>& failures) {
  print(verdicts::wrapped(summary, 0, 2));
  return failures.empty() ? kPassed : kGateFailed;
}

int verify_saved(const verdicts::Report& report, const verdicts::Gate& gate) {
  gate.validate(report.spec, report.card_names());
  std::vector<std::string> failures = gate.failures(report);
  add_changes(report, failures);
  return conclude(
      fmt::format("{}: {}. {}", report.spec, verdicts::tell_outcome(report), verdicts::tell_gate(report, failures)),
      failures);
}

int verify_saved(verdicts::Scan& scan, const verdicts::Gate& gate) {
  if (gate.strict_coverage) throw InputError("--strict-coverage: a scan has no coverage");
  scan.require_all = gate.require_all;
  std::vector<std::string> failures = scan.failures();
  for (const verdicts::Scan::Subject& subject : scan.subjects) {
    gate.validate(subject.report.spec, subject.report.card_names());
    for (const std::string& name : gate.require_holds) {
      if (const verdicts::Verdict verdict = subject.report.card(name)->verdict; verdict != verdicts::Verdict::Holds)
        failures.push_back(fmt::format("{} of {} is {}", name, subject.name, verdicts::word(verdict)));
    }
  }
  add_changes(scan, failures);
  return conclude(verdicts::tell_scan(scan, failures), failures);
}

}  // namespace

int verify(const std::string& artifact, const verdicts::Gate& gate) {
  std::variant<verdicts::Report, verdicts::Scan> saved = verdicts::read_any_artifact(artifact);
  return std::visit([&](auto& one) { return verify_saved(one, gate); }, saved);
}

}  // namespace riffle::cli
