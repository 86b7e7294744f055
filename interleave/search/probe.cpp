#include "interleave/search/probe.hpp"

#include "interleave/search/backends.hpp"

namespace riffle::search {

Exploration probe(machine::Machine& machine, semantics::Refinements& refinements, const Concern& concern,
                  const semantics::Rules& rules, Budget budget, std::size_t jobs) {
  const auto reopen = [&] {
    if (concern.kind == Concern::Kind::Race) refinements.raced.erase(concern.index);
  };
  reopen();
  budget.tick = nullptr;
  Exploration exploration;
  while (exploration.witnesses.empty()) {
    try {
      semantics::Semantics semantics(machine, refinements, rules);
      semantics.check_budget = budget.guard();
      Recorder recorder(semantics, semantics.initial_states(), exploration);
      if (recorder.initial_states().empty()) break;
      recorder.only({concern});
      graph_search(semantics, recorder, budget, exploration, {.jobs = jobs, .reduces = false})->run();
      if (exploration.truncated != 0) exploration.bounded_by = Bound::MaxOps;
      break;
    } catch (const semantics::Restart&) {
      continue;
    } catch (const OutOfBudget& stop) {
      exploration.bounded_by = stop.bound;
      break;
    }
  }
  reopen();
  return exploration;
}

}  // namespace riffle::search
