#include "interleave/search/recorder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

namespace riffle::search {

using semantics::Outlook;
using Kind = Concern::Kind;

namespace {

void append(std::vector<Step>& steps, const std::vector<Step>& more) {
  steps.insert(steps.end(), more.begin(), more.end());
}

/// Drops the solo moves after which their thread does nothing.
Schedule without_idle_picks(const Schedule& schedule, const std::vector<Pick>& last) {
  semantics::ThreadSet acting = 0;
  for (const Pick& pick : last) acting |= semantics::bit(pick.thread);
  Schedule needed{schedule.initial, {}};
  for (auto pick = schedule.picks.rbegin(); pick != schedule.picks.rend(); ++pick) {
    if (!pick->solo) acting |= semantics::bit(pick->thread);
    if ((acting & semantics::bit(pick->thread)) != 0) needed.picks.push_back(*pick);
  }
  std::ranges::reverse(needed.picks);
  return needed;
}

}  // namespace

Recorder::Recorder(semantics::Semantics& semantics, std::vector<semantics::Assignments> initial,
                   Exploration& exploration)
    : semantics_(semantics), space_(semantics), initial_(std::move(initial)), exploration_(exploration) {
  const spec::Declarations& spec = semantics.model().spec;
  open_ = {{Kind::Deadlock}, {Kind::Assertion}};
  for (int index = 0; index < std::ssize(spec.properties); ++index) {
    if (spec.properties[index].kind <= spec::Property::Kind::Reachable) open_.insert({Kind::Property, index});
  }
  for (int cell = 0; cell < std::ssize(spec.cells); ++cell) {
    if (spec.cells[cell].kind != spec::Cell::Kind::Calls && !semantics.lessons().raced.contains(cell))
      open_.insert({Kind::Race, cell});
  }
}

bool Recorder::wants(const Concern& concern, bool doubtful, std::size_t moves) const {
  const auto known = lengths_.find(concern);
  if (known == lengths_.end()) return open(concern);
  return std::pair(doubtful, moves) < std::pair(exploration_.witnesses.at(concern).doubtful, known->second);
}

std::pair<std::vector<Step>, PlainSpace::State> Recorder::replay(const Schedule& schedule) {
  std::vector<Step> steps;
  PlainSpace::State state = space_.apply({}, initial_.at(schedule.initial));
  for (const Pick& pick : schedule.picks) {
    const auto outlook = space_.look(state, pick.thread, true);
    append(steps, outlook->moves.at(pick.move).steps);
    state = space_.after(state, *outlook, pick.move);
  }
  return {std::move(steps), std::move(state)};
}

std::string Recorder::describe(const Sighting& sighting, const PlainSpace::State& state, std::vector<Step>& steps) {
  if (sighting.concern.kind == Kind::Deadlock) {
    for (semantics::ThreadId thread = 0; thread < semantics_.threads(); ++thread) {
      if ((sighting.stuck & semantics::bit(thread)) == 0) continue;
      const auto outlook = space_.look(state, thread, true);
      append(steps, outlook->waiting);
      if (!outlook->waiting.empty() || outlook->moves.empty()) continue;
      // It spins: show what it keeps looking at.
      const std::vector<Step>& lap = outlook->moves[0].steps;
      if (lap.empty()) continue;
      steps.push_back(lap.front());
      steps.back().primitive = Primitive::Blocked;
      steps.back().note = "loops for ever";
    }
    return sighting.message;
  }
  const spec::Property::Kind kind = semantics_.model().spec.properties[sighting.concern.index].kind;
  std::string values;
  PlainSpace::View reader = space_.view(state);
  if (!semantics_.cells().any(sighting.concern.index, reader, kind == spec::Property::Kind::Reachable, &values)) {
    throw std::logic_error("a trace does not replay against the model");
  }
  return kind == spec::Property::Kind::AtEnd ? fmt::format("At the end, {}.", values)
                                             : fmt::format("After the last step, {}.", values);
}

void Recorder::record(const Sighting& sighting, const Schedule& schedule) {
  const Concern& concern = sighting.concern;
  const bool needs_rest = concern.kind == Kind::Deadlock ||
                          (concern.kind == Kind::Property &&
                           semantics_.model().spec.properties[concern.index].kind == spec::Property::Kind::AtEnd);
  auto [steps, state] = replay(needs_rest ? schedule : without_idle_picks(schedule, sighting.last));
  std::string message = sighting.last.empty() ? describe(sighting, state, steps) : sighting.message;
  for (const Pick& pick : sighting.last) {
    const auto outlook = space_.look(state, pick.thread, true);
    const semantics::Move& move = outlook->moves.at(std::min(pick.move, outlook->moves.size() - 1));
    if (sighting.last.size() == 1 &&
        std::ranges::count(move.events, sighting.concern, &semantics::Event::concern) == 0) {
      throw std::logic_error("a trace does not replay against the model");
    }
    append(steps, move.steps);
    state = space_.apply(state, move.writes);
  }
  exploration_.witnesses[sighting.concern] = {std::move(message), std::move(steps), sighting.doubtful};
  lengths_[sighting.concern] = schedule.picks.size();
  if (sighting.doubtful) return;
  open_.erase(sighting.concern);
  // Watching a cell for lost updates costs states, which are wasted once its card is decided.
  semantics::Lessons& lessons = semantics_.lessons();
  if (sighting.concern.kind == Kind::Race && lessons.raced.insert(sighting.concern.index).second)
    throw semantics::Restart{};
}

}  // namespace riffle::search
