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

verdicts::Report judge_rounds(const Rounds& declared, const Rounds& memory) {
  const auto judge = [&](std::size_t round, std::size_t of_memory) {
    return verdicts::judge(declared.all[round].model, declared.all[round].findings, memory.all[of_memory]);
  };
  verdicts::Report report = judge(declared.standing, memory.standing);
  for (std::size_t round = 0; round < declared.all.size(); ++round) {
    if (round != declared.standing)
      verdicts::adopt_traces(report, judge(round, memory.standing), round > declared.standing);
  }
  for (std::size_t round = 0; round < memory.all.size(); ++round) {
    if (round != memory.standing)
      verdicts::adopt_traces(report, judge(declared.standing, round), round > memory.standing);
  }
  if (const Rounds& stopped = declared.stopped_by != Bound::None ? declared : memory; stopped.stopped_by != Bound::None)
    verdicts::note_unfinished(report, stopped.tried, stopped.stopped_by);
  if (memory.stopped_by == Bound::Interrupt) report.exploration.bounded_by = Bound::Interrupt;
  return report;
}

}  // namespace riffle::cli
