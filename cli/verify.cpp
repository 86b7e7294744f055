#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/output_file.hpp"
#include "support/digest.hpp"
#include "support/files.hpp"
#include "verdicts/artifact_reader.hpp"
#include "verdicts/story.hpp"
#include "verdicts/terminal.hpp"

namespace riffle::cli {

int verify(const std::string& artifact, const verdicts::Gate& gate) {
  const verdicts::Report report = verdicts::read_artifact(artifact);
  gate.validate(report.spec, report.card_names());
  std::vector<std::string> failures = gate.failures(report);
  for (const auto* files : {&report.inputs, &report.build_inputs}) {
    for (const auto& [path, digest] : *files) {
      const std::optional<std::string> now = read_file(path);
      if (!now || digest_of(*now) != digest)
        failures.push_back(fmt::format("{} {}", path, now ? "has changed" : "is missing"));
    }
  }
  for (const std::string& path : report.absent) {
    if (std::error_code ignored; std::filesystem::exists(path, ignored))
      failures.push_back(fmt::format("{} is new, where the compiler looked for it", path));
  }
  print(verdicts::wrapped(
      fmt::format("{}: {}. {}", report.spec, report.outcome(), verdicts::tell_gate(report, failures)), 0, 2));
  return failures.empty() ? kPassed : kGateFailed;
}

}  // namespace riffle::cli
