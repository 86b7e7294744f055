// The part of Semantics that runs before the handlers.
#include <fmt/core.h>

#include <algorithm>

#include "interleave/semantics/semantics.hpp"

namespace riffle::semantics {

using model::Reason;

namespace {

constexpr std::size_t kMaxInitialStates = 100'000;
// A loop to an unknown count that builds nothing has repeated a state by then. One that does is cut much sooner.
constexpr int kRoundsToRepeat = 8;
constexpr int kRoundsOfBuilding = 2;

}  // namespace

std::vector<Draft> Semantics::set_up(Reader& defaults) {
  Draft start(defaults);
  if (!model_.setup) return {start};
  const machine::LocalId local = machine_.start(machine::Local::kSetup, *model_.setup, {});
  start.set(thread_slot(kSetupThread), records_.intern({.phase = Record::Phase::Running, .local = local}));
  start.unsettled.push_back(kSetupThread);
  LoopCuts cuts{kRoundsToRepeat};
  std::vector<Draft> states = settle({start}, false, &cuts);
  if (!cuts.loops.empty()) states = settle({start}, false, &(cuts = {kRoundsOfBuilding, cuts.loops, true}));
  for (const model::SiteId loop : cuts.loops) {
    observed_.assumptions.insert(fmt::format("Before the handlers start, the loop at {} goes round at most {} times.",
                                             model_.sites[loop].at.str(), kRoundsOfBuilding));
  }
  const bool unfinished =
      std::erase_if(states, [&](Draft& state) { return state.get(thread_slot(kSetupThread)) != 0; }) != 0;
  if (unfinished || (states.empty() && observed_.gaps.empty())) {
    observed_.gaps.insert({Reason::Unsupported, model_.spec.at,
                           "The initializers and constructors that run before the handlers do not finish. Name what "
                           "they wait for or loop in with riffle::ignore."});
  }
  return states;
}

void Semantics::choose_initial_values(std::vector<Draft>& states) {
  for (const Instance& instance : cells_.instances()) {
    const spec::Cell& declared = model_.spec.cells[instance.cell];
    std::vector<Draft> chosen;
    for (Draft& state : states) {
      if (cells_.live(instance, state) && !declared.initially.empty()) {
        for (const spec::Constant& value : declared.initially) {
          cells_.write(instance, chosen.emplace_back(state), cells_.reading(instance.cell, value));
        }
        continue;
      }
      if (cells_.live(instance, state) && !cells_.read(instance, state).word) {
        observed_.gaps.insert(
            {Reason::UnknownCell, declared.at,
             fmt::format("The starting value of '{}' is not known. Give it with .initially(...), or add "
                         "the source that sets it.",
                         declared.name),
             model_.cells[instance.cell].influence});
      }
      chosen.push_back(std::move(state));
    }
    if (chosen.size() > kMaxInitialStates) {
      chosen.erase(chosen.begin() + kMaxInitialStates, chosen.end());
      observed_.gaps.insert(
          {Reason::Budget, declared.at,
           fmt::format("There are more than {} starting states. Give fewer values in .initially.", kMaxInitialStates)});
    }
    states = std::move(chosen);
  }
}

std::vector<Assignments> Semantics::initial_states() {
  Defaults defaults(slots_);
  std::vector<Draft> states = set_up(defaults);
  choose_initial_values(states);
  std::vector<Assignments> all;
  for (Draft& state : states) {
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
      const Outlook start = look(thread, state, true);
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
