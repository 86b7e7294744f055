// The part of Semantics that runs before the handlers.
#include <fmt/core.h>

#include <algorithm>

#include "interleave/model/approximation.hpp"
#include "interleave/semantics/semantics.hpp"

namespace riffle::semantics {

using model::Reason;

namespace {

const model::Narrower kEndlessSetup{
    "Constructors and initializers", Reason::Unsupported,
    "The initializers and constructors that run before the handlers do not finish. Name what they wait for or loop in "
    "with riffle::ignore."};
const model::Narrower kManySetups{"Scans", Reason::Budget,
                                  "Construction can go too many ways here, so only {limit} of them were searched. Give "
                                  "the constructor constants with "
                                  "riffle::constructor in the subject's spec.",
                                  4};
// A loop to an unknown count that builds nothing has repeated a state by then. One that does is cut much sooner.
constexpr int kRoundsToRepeat = 8;
const model::Assumed kRoundsOfBuilding{
    "Constructors and initializers", "Before the handlers start, the loop at {line} goes round at most {limit} times.",
    2};

}  // namespace

std::vector<WorkingState> Semantics::set_up(Reader& defaults) {
  WorkingState start(defaults);
  if (!model_.setup) return {start};
  const machine::LocalId local = machine_.start(machine::Local::kSetup, *model_.setup, {});
  const Record first{
      .phase = Record::Phase::Running, .handler = model_.constructors.value_or(0), .local = local, .alone = true};
  set_record(setup_thread_, start, first);
  start.to_advance.push_back(setup_thread_);
  LoopCuts cuts{kRoundsToRepeat};
  std::vector<WorkingState> states = run_invisible({start}, false, &cuts);
  if (!cuts.loops.empty())
    states = run_invisible({start}, false, &(cuts = {static_cast<int>(kRoundsOfBuilding.limit), cuts.loops, true}));
  for (const model::SiteId loop : cuts.loops)
    observed_.assumptions.insert(kRoundsOfBuilding.sentence(model_.sites[loop].at.str()));
  std::optional<Location> stuck;
  std::erase_if(states, [&](WorkingState& state) {
    const Record& last = record(setup_thread_, state);
    if (!last.alone || ends_solitude(last)) return false;
    if (!stuck || !stuck->known()) stuck = model_.sites[machine_.pending(last.local).at].at;
    return true;
  });
  if (stuck && model_.spec.scan_rules && !states.empty()) {
    observed_.gaps.insert(kManySetups.gap_at(*stuck, model::kEverything));
    while (std::ssize(states) > kManySetups.limit) states.pop_back();
  } else if (stuck || (states.empty() && observed_.gaps.empty()))
    observed_.gaps.insert(kEndlessSetup.gap_at(stuck && stuck->known() ? *stuck : model_.spec.at, model::kEverything));
  return states;
}

std::vector<Assignments> Semantics::initial_states() {
  Defaults defaults(slots_);
  std::vector<WorkingState> states = set_up(defaults);
  std::vector<Assignments> all;
  for (WorkingState& state : states) {
    for (ThreadId thread = 0; thread < threads() && identities_[thread].parent < 0; ++thread) {
      if (thread != setup_thread_) set_record(thread, state, {.phase = Record::Phase::Waiting});
    }
    // A start that decides nothing is not worth a step of its own.
    for (ThreadId thread = 0; thread < threads() && identities_[thread].parent < 0; ++thread) {
      const int handler = identities_[thread].handler;
      if (handler == Identity::kPooled || thread == setup_thread_ || model_.spec.handlers[handler].repeats ||
          !model_.spec.handlers[handler].after.empty() || records_calls())
        continue;
      const ThreadMoves start = moves_of(thread, state, true);
      const auto shows = [](const Step& step) { return step.at.known(); };
      if (start.moves.size() != 1 || start.eventful || start.moves[0].subjects != 0 ||
          std::ranges::any_of(start.moves[0].steps, shows))
        continue;
      for (const auto& [slot, content] : start.moves[0].writes) state.set(slot, content);
    }
    all.push_back(std::move(state.move.writes));
  }
  return all;
}

}  // namespace riffle::semantics
