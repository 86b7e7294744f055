#include <algorithm>
#include <iostream>

#include "cli/commands.hpp"
#include "cli/output_file.hpp"
#include "cli/supervisor.hpp"
#include "extractor/survey/starter.hpp"
#include "interleave/explore.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "verdicts/judge.hpp"
#include "verdicts/terminal.hpp"

namespace riffle::cli {
namespace {

constexpr std::uint64_t kStatesToTry = 200'000;
constexpr auto kTimeToTry = std::chrono::seconds(2);
constexpr int kMaxTries = 6;

/// The share of its cards that a spec gets a verdict on, at little cost. What is wrong with its cells goes into
/// `scope`.
double try_out(const std::string& text, extractor::Sources sources, extractor::Scope& scope, Supervisor& supervisor,
               search::Budget budget) {
  const TemporaryFolder folder;
  sources.spec = folder.path() / "spec.cpp";
  sources.flags.insert(sources.flags.end(), {"-iquote", "."});
  sources.exits_soon = false;
  write_file(sources.spec, {text});
  const model::Model model = supervisor.extract(sources).model;
  budget.max_states = kStatesToTry;
  budget.deadline = std::min(budget.deadline, search::Budget::Clock::now() + kTimeToTry);
  const verdicts::Report report =
      verdicts::judge(model, explore(model, {.budget = budget, .graph = {.jobs = sources.jobs}}));
  for (const verdicts::Card& card : report.cards) {
    const auto is = [&](model::Reason reason) { return card.code == model::code_of(reason); };
    const auto& [kind, name] = card.subject;
    if (kind == model::GapSubject::Kind::Class && is(model::Reason::SeveralObjects) && model.populations.contains(name))
      scope.several.insert(name);
    const auto is_it = [&](const spec::Cell& cell) {
      return cell.name == card.subject.name &&
             (cell.kind == spec::Cell::Kind::Variable || cell.kind == spec::Cell::Kind::Size);
    };
    if (kind != model::GapSubject::Kind::Cell || std::ranges::none_of(model.spec.cells, is_it)) continue;
    if (is(model::Reason::UnknownCell)) scope.without_start.insert(name);
    if (is(model::Reason::UnknownValue)) scope.not_known.insert(name);
  }
  // A data race is a finding, which a narrower spec would hide. An inner function's assertions are about its callers.
  const auto open = std::ranges::count_if(report.cards, [&](const verdicts::Card& card) {
    return (card.verdict == verdicts::Verdict::Inconclusive && card.code != model::code_of(model::Reason::DataRace)) ||
           (scope.innermost && card.name == "assertions" && card.verdict == verdicts::Verdict::Violated);
  });
  // The card on causality is always decided, and the two on memory are not searched here.
  return 1 - static_cast<double>(open) / static_cast<double>(report.cards.size() - 3);
}

/// False if there is nothing left to give up.
bool narrow(extractor::Scope& scope) {
  return std::exchange(scope.cells, 1) > 1 || !std::exchange(scope.innermost, true);
}

}  // namespace

int init(extractor::Sources sources, const verdicts::Limits& limits) {
  const search::Budget budget = budget_of(limits);
  StatusLine status;
  Supervisor supervisor(budget, status);
  extractor::Survey survey;
  try {
    survey = supervisor.run([sources] { return extractor::survey(sources); });
  } catch (const search::OutOfBudget& stop) {
    throw InputError("{}", supervisor.excuse(stop.bound));
  }
  // The tries share their units.
  const TemporaryFolder own_cache;
  if (!sources.cache_folder) sources.cache_folder = own_cache.path();
  extractor::Scope scope;
  std::set<std::string> tried{""};
  std::string best;
  double best_share = -1;
  std::string fault;
  while (best_share < 1 && tried.size() <= kMaxTries) {
    const std::string spec = extractor::starter_spec(survey, scope);
    if (!tried.insert(spec).second) {
      if (narrow(scope)) continue;
      break;
    }
    if (best.empty()) best = spec;
    try {
      if (const double share = try_out(spec, sources, scope, supervisor, budget); share > best_share)
        std::tie(best, best_share) = std::pair(spec, share);
    } catch (const InputError& error) {
      fault = fmt::format("this spec needs an edit before it can be checked: {}", error.what());
    } catch (const search::OutOfBudget& stop) {
      fault = "this spec has not been tried. " + supervisor.excuse(stop.bound);
      break;
    }
  }
  status.erase();
  if (best.empty())
    throw InputError(
        "these sources have no function that takes a lock or writes a global or a member. Add those that do.");
  print(best);
  if (best_share < 0) std::cerr << "riffle: " << verdicts::printable(fault, true) << '\n';
  return kPassed;
}

}  // namespace riffle::cli
