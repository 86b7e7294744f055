#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/output_file.hpp"
#include "cli/saved.hpp"
#include "cli/saved_scan.hpp"
#include "verdicts/artifact_reader.hpp"
#include "verdicts/explanation.hpp"

namespace riffle::cli {
namespace {

std::string stories_of(const verdicts::Report& report, const std::optional<std::string>& name) {
  std::vector<std::string> stories;
  for (const verdicts::Card* one : cards_to_tell(report, name)) stories.push_back(verdicts::explain(report, *one));
  return stories.empty() ? "No card is violated with a trace. Name a card to see its reason.\n"
                         : fmt::format("{}", fmt::join(stories, "\n"));
}

std::string stories_of(const verdicts::Scan& scan, const std::optional<std::string>& name) {
  std::vector<std::string> stories;
  for (const auto& [subject, findings] : choose_findings(scan, name)) {
    for (const verdicts::Scan::Finding* one : findings) stories.push_back(verdicts::explain(*one));
    if (findings.empty()) stories.push_back(verdicts::explain(*subject));
  }
  return stories.empty() ? "There is no finding to tell. Name a subject to see its cards.\n"
                         : fmt::format("{}", fmt::join(stories, "\n"));
}

}  // namespace

int explain(const std::string& artifact, const std::optional<std::string>& name) {
  print(std::visit([&](const auto& saved) { return stories_of(saved, name); }, verdicts::read_any_artifact(artifact)));
  return kPassed;
}

}  // namespace riffle::cli
