#include "cli/raised_counts.hpp"

#include "interleave/model/raising.hpp"
#include "interleave/search/budget.hpp"
#include "verdicts/other_counts.hpp"

namespace riffle::cli {

Rounds search_with_enough(model::Model first, const std::function<model::Model(const model::Raised&)>& extract,
                          const std::function<Findings(const model::Model&)>& search) {
  Rounds rounds;
  const auto add = [&](model::Model model) {
    verdicts::Searched& round = rounds.all.emplace_back(verdicts::Searched{.model = std::move(model)});
    round.findings = search(round.model);
    return round.findings.capture.bounded_by;
  };
  if (is_budget(add(std::move(first)))) return rounds;
  while (const auto raised = model::raise_counts(rounds.all.back().model, rounds.all.back().findings.observed.gaps)) {
    Bound bound = Bound::None;
    try {
      bound = add(extract(*raised));
    } catch (const search::OutOfBudget& stop) {
      bound = stop.bound;
    }
    if (is_budget(bound)) {
      rounds.stopped_by = bound;
      rounds.tried = *raised;
      break;
    }
    ++rounds.standing;
  }
  return rounds;
}

verdicts::Report judge_rounds(const Rounds& declared, const Rounds& memory, const Rounds& outcomes) {
  const std::array scopes{&declared, &memory, &outcomes};
  const auto judge = [&](const Rounds* changed, std::size_t round) {
    const auto of = [&](const Rounds& one) -> const verdicts::Searched& {
      return one.all[&one == changed ? round : one.standing];
    };
    return verdicts::judge(of(declared).model, of(declared).findings, of(memory), of(outcomes));
  };
  verdicts::Report report = judge(nullptr, 0);
  for (const Rounds* rounds : scopes) {
    for (std::size_t round = 0; round < rounds->all.size(); ++round) {
      if (round != rounds->standing) verdicts::adopt_traces(report, judge(rounds, round), round > rounds->standing);
    }
  }
  const auto stopped = std::ranges::find_if(scopes, [](const Rounds* one) { return one->stopped_by != Bound::None; });
  if (stopped != scopes.end()) verdicts::note_unfinished(report, (*stopped)->tried, (*stopped)->stopped_by);
  if (std::ranges::count(scopes, Bound::Interrupt, &Rounds::stopped_by) != 0)
    report.exploration.bounded_by = Bound::Interrupt;
  return report;
}

}  // namespace riffle::cli
