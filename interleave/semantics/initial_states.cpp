// The part of Semantics that runs before the handlers.
#include <fmt/core.h>

#include <algorithm>

#include "interleave/model/approximation.hpp"
#include "interleave/semantics/semantics.hpp"

namespace riffle::semantics {

using model::Reason;

namespace {

const model::Narrower kInitialStates{"Starting states", Reason::Budget,
                                     "There are more than {limit} starting states. Give fewer values in .initially.",
                                     100'000};
const model::Narrower kUnknownStart{
    "Starting states", Reason::UnknownCell,
    "The starting value of '{cell}' is not known. Give it with .initially(...), or add the source that sets it."};
const model::Narrower kEndlessSetup{
    "Constructors and initializers", Reason::Unsupported,
    "The initializers and constructors that run before the handlers do not finish. Name what they wait for or loop in "
    "with riffle::ignore."};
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
  start.set(thread_slot(kSetupThread), records_.intern({.phase = Record::Phase::Running, .local = local}));
  start.to_advance.push_back(kSetupThread);
  LoopCuts cuts{kRoundsToRepeat};
  std::vector<WorkingState> states = run_invisible({start}, false, &cuts);
  if (!cuts.loops.empty())
    states = run_invisible({start}, false, &(cuts = {static_cast<int>(kRoundsOfBuilding.limit), cuts.loops, true}));
  for (const model::SiteId loop : cuts.loops)
    observed_.assumptions.insert(kRoundsOfBuilding.sentence(model_.sites[loop].at.str()));
  std::optional<Location> stuck;
  std::erase_if(states, [&](WorkingState& state) {
    if (state.get(thread_slot(kSetupThread)) == 0) return false;
    if (!stuck || !stuck->known()) stuck = model_.sites[machine_.pending(record(kSetupThread, state).local).at].at;
    return true;
  });
  if (stuck || (states.empty() && observed_.gaps.empty()))
    observed_.gaps.insert(kEndlessSetup.gap_at(stuck && stuck->known() ? *stuck : model_.spec.at, model::kEverything));
  return states;
}

void Semantics::choose_initial_values(std::vector<WorkingState>& states) {
  for (const Instance& instance : cells_.instances()) {
    const spec::Cell& declared = model_.spec.cells[instance.cell];
    std::vector<WorkingState> chosen;
    for (WorkingState& state : states) {
      if (cells_.live(instance, state) && !declared.initially.empty()) {
        for (const spec::Constant& value : declared.initially) {
          cells_.write(instance, chosen.emplace_back(state), cells_.reading(instance.cell, value));
        }
        continue;
      }
      if (cells_.live(instance, state) && !cells_.read(instance, state).word) {
        observed_.gaps.insert(kUnknownStart.gap_at(declared.at, model_.cells[instance.cell].influence, declared.name));
      }
      chosen.push_back(std::move(state));
    }
    if (std::ssize(chosen) > kInitialStates.limit) {
      chosen.erase(chosen.begin() + kInitialStates.limit, chosen.end());
      observed_.gaps.insert(kInitialStates.gap_at(declared.at, model::kEverything));
    }
    states = std::move(chosen);
  }
}

std::vector<Assignments> Semantics::initial_states() {
  Defaults defaults(slots_);
  std::vector<WorkingState> states = set_up(defaults);
  choose_initial_values(states);
  std::vector<Assignments> all;
  for (WorkingState& state : states) {
    for (const Instance& instance : cells_.instances()) cells_.note_starting_value(instance, state);
    for (ThreadId thread = 0; thread < threads() && identities_[thread].parent < 0; ++thread) {
      state.set(thread_slot(thread), records_.intern({.phase = Record::Phase::Waiting}));
    }
    // A start that decides nothing is not worth a step of its own.
    for (ThreadId thread = 0; thread < threads() && identities_[thread].parent < 0; ++thread) {
      const int handler = identities_[thread].handler;
      if (handler == Identity::kPooled || model_.spec.handlers[handler].repeats ||
          !model_.spec.handlers[handler].after.empty())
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
