#include "interleave/search/probe.hpp"

#include "interleave/search/backends.hpp"

namespace riffle::search {

void gather_serial_outcomes(semantics::Semantics& semantics, const Recorder& recorder, Budget& budget,
                            std::size_t jobs) {
  if (!semantics.model().checks_outcomes()) return;
  Exploration serial;
  Recorder unused(semantics, recorder.initial_states(), serial);
  semantics.run_serially(true);
  graph_search(semantics, unused, budget, serial,
               {.jobs = jobs, .reduces = false, .whole_up_to = SIZE_MAX, .counts_interleavings = false})
      ->run();
  semantics.run_serially(false);
}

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
      gather_serial_outcomes(semantics, recorder, budget, jobs);
      graph_search(semantics, recorder, budget, exploration, {.jobs = jobs, .reduces = false})->run();
      const bool is_cut =
          std::ranges::count(semantics.observed().gaps, model::Reason::WeakMemory, &model::Gap::reason) != 0;
      if (exploration.truncated != 0 || is_cut) exploration.bounded_by = Bound::MaxOps;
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
