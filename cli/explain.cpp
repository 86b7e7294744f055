#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/output_file.hpp"
#include "cli/saved.hpp"
#include "verdicts/artifact_reader.hpp"
#include "verdicts/explanation.hpp"

namespace riffle::cli {

int explain(const std::string& artifact, const std::optional<std::string>& card) {
  const verdicts::Report report = verdicts::read_artifact(artifact);
  std::vector<std::string> stories;
  for (const verdicts::Card* one : cards_to_tell(report, card)) stories.push_back(verdicts::explain(report, *one));
  print(stories.empty() ? "No card is violated with a trace. Name a card to see its reason.\n"
                        : fmt::format("{}", fmt::join(stories, "\n")));
  return kPassed;
}

}  // namespace riffle::cli
