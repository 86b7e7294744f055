#include <algorithm>
#include <iostream>

#include "cli/commands.hpp"
#include "cli/output_file.hpp"
#include "extractor/extract.hpp"
#include "extractor/survey/starter.hpp"
#include "interleave/explore.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "verdicts/judge.hpp"
#include "verdicts/terminal.hpp"

namespace riffle::cli {
namespace {

constexpr std::uint64_t kStatesToTry = 200'000;
constexpr auto kTimeToTry = std::chrono::seconds(5);

/// The share of its cards that a spec gets a verdict on, at little cost.
double usefulness(const std::string& text, extractor::Sources sources) {
  const TemporaryFolder folder;
  sources.spec = folder.path() / "spec.cpp";
  sources.flags.insert(sources.flags.end(), {"-iquote", "."});
  sources.exits_soon = false;
  write_output(sources.spec, text);
  const model::Model model = extractor::extract(sources).model;
  const search::Budget budget{
      .max_states = kStatesToTry, .max_bytes = default_memory(), .deadline = search::Budget::Clock::now() + kTimeToTry};
  const verdicts::Report report =
      verdicts::judge(model, explore(model, {.budget = budget, .graph = {.jobs = sources.jobs}}));
  const auto open = std::ranges::count(report.cards, verdicts::Verdict::Inconclusive, &verdicts::Card::verdict);
  // The card on causality is always decided.
  return 1 - static_cast<double>(open) / static_cast<double>(report.cards.size() - 1);
}

}  // namespace

int init(const extractor::Sources& sources) {
  const std::vector<std::string> specs = extractor::starter_specs(extractor::survey(sources));
  const std::string* best = &specs.front();
  double best_share = -1;
  std::string fault;
  for (auto spec = specs.begin(); spec != specs.end() && best_share < 1; ++spec) {
    try {
      if (const double share = usefulness(*spec, sources); share > best_share)
        std::tie(best, best_share) = std::pair(&*spec, share);
    } catch (const InputError& error) {
      fault = error.what();
    }
  }
  write_output("-", *best);
  if (best_share < 0)
    std::cerr << "riffle: this spec needs an edit before it can be checked: " << verdicts::printable(fault, true)
              << '\n';
  return kPassed;
}

}  // namespace riffle::cli
