#include "interleave/search/recorder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "interleave/search/budget.hpp"

namespace riffle::search {

using semantics::Outlook;
using Kind = Concern::Kind;

namespace {

constexpr std::size_t kMaxMovesToShrink = 2000;

void append(std::vector<Step>& steps, const std::vector<Step>& more) {
  steps.insert(steps.end(), more.begin(), more.end());
}

}  // namespace

Recorder::Recorder(semantics::Semantics& semantics, std::vector<semantics::Assignments> initial,
                   Exploration& exploration)
    : semantics_(semantics), space_(semantics), initial_(std::move(initial)), exploration_(exploration) {
  const spec::Declarations& spec = semantics.model().spec;
  open_ = {{Kind::Deadlock}, {Kind::Assertion}};
  for (int index = 0; index < std::ssize(spec.properties); ++index) {
    if (spec.properties[index].kind <= spec::Property::Kind::Reachable || spec.properties[index].temporal())
      open_.insert({Kind::Property, index});
  }
  for (int cell = 0; cell < std::ssize(spec.cells); ++cell) {
    if (spec.cells[cell].kind != spec::Cell::Kind::Calls && !semantics.lessons().raced.contains(cell))
      open_.insert({Kind::Race, cell});
  }
  tests_ = state_tests();
}

StateTests Recorder::state_tests() const {
  StateTests tests;
  for (int index = 0; const spec::Property& property : semantics_.model().spec.properties) {
    if (property.kind == spec::Property::Kind::Terminal && !semantics_.observed().loose_terminals.contains(index))
      tests.terminals |= semantics::bit(index);
    ++index;
  }
  for (const Concern& concern : open_) {
    if (concern.kind != Kind::Property) continue;
    const spec::Property::Kind kind = semantics_.model().spec.properties[concern.index].kind;
    if (kind == spec::Property::Kind::Invariant) tests.invariants |= semantics::bit(concern.index);
    if (kind == spec::Property::Kind::Reachable) tests.goals |= semantics::bit(concern.index);
  }
  return tests;
}

bool Recorder::wants(const Concern& concern, bool doubtful, std::size_t moves) const {
  const auto known = lengths_.find(concern);
  if (known == lengths_.end()) return open_.contains(concern);
  return std::pair(doubtful, moves) < std::pair(exploration_.witnesses.at(concern).doubtful, known->second);
}

std::optional<PlainSpace::State> Recorder::replay(const Schedule& schedule, std::vector<Step>* steps) {
  PlainSpace::State state = space_.apply({}, initial_.at(schedule.initial));
  for (const Pick& pick : schedule.picks) {
    const auto outlook = space_.look(state, pick.thread, steps != nullptr);
    if (pick.move >= outlook->moves.size() || outlook->moves[pick.move].halts) return std::nullopt;
    if (steps) append(*steps, outlook->moves[pick.move].steps);
    state = space_.after(state, *outlook, pick.move);
  }
  return state;
}

std::optional<Sighting> Recorder::sighting_after(const Schedule& schedule, const Concern& concern) {
  const std::optional<PlainSpace::State> state = replay(schedule);
  if (!state) return std::nullopt;
  std::optional<Sighting> firmest;
  for (Sighting& sighting : Inspector(space_, semantics_).inspect(*state, tests_)) {
    if (sighting.concern == concern && (!firmest || sighting.doubtful < firmest->doubtful))
      firmest = std::move(sighting);
  }
  return firmest;
}

// A move can only be left out with all that its thread does later, so each thread is cut back as far as it can be.
void Recorder::shrink(Schedule& schedule, Sighting& sighting) {
  for (std::size_t before = 0; std::exchange(before, schedule.picks.size()) != schedule.picks.size();) {
    for (semantics::ThreadId thread = semantics_.threads(); thread-- > 0;) {
      const auto moves = [&] { return std::ranges::count(schedule.picks, thread, &Pick::thread); };
      for (std::ptrdiff_t cut = moves(); cut > 0;) {
        Schedule shorter{schedule.initial, {}};
        std::ranges::copy_if(
            schedule.picks, std::back_inserter(shorter.picks),
            [thread, kept = moves() - cut](const Pick& pick) mutable { return pick.thread != thread || kept-- > 0; });
        std::optional<Sighting> still = sighting_after(shorter, sighting.concern);
        if (!still || still->doubtful > sighting.doubtful) {
          cut /= 2;
          continue;
        }
        schedule = std::move(shorter);
        sighting = *std::move(still);
        cut = std::min(cut, moves());
      }
    }
  }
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
  semantics_.cells().any(sighting.concern.index, reader, kind == spec::Property::Kind::Reachable, &values);
  return kind == spec::Property::Kind::AtEnd ? fmt::format("At the end, {}.", values)
                                             : fmt::format("After the last step, {}.", values);
}

void Recorder::record(const Concern& concern, Schedule schedule, bool shortest) {
  std::optional<Sighting> found = sighting_after(schedule, concern);
  if (!found) throw std::logic_error("a trace does not replay against the model");
  Sighting& sighting = *found;
  try {
    if (!shortest && schedule.picks.size() <= kMaxMovesToShrink) shrink(schedule, sighting);
  } catch (const OutOfBudget&) {
    // A longer trace beats none. The search stops at its own next look at the budget.
    semantics_.mind_budget = nullptr;
  }
  std::vector<Step> steps;
  PlainSpace::State state = *replay(schedule, &steps);
  std::string message = sighting.last.empty() ? describe(sighting, state, steps) : sighting.message;
  for (const Pick& pick : sighting.last) {
    const auto outlook = space_.look(state, pick.thread, true);
    if (outlook->moves.empty()) continue;
    const semantics::Move& move = outlook->moves.at(pick.move);
    append(steps, move.steps);
    state = space_.apply(state, move.writes);
  }
  keep(concern, {std::move(message), std::move(steps), sighting.doubtful}, schedule.picks.size());
}

void Recorder::keep(const Concern& concern, Witness witness, std::size_t moves) {
  lengths_[concern] = moves;
  if ((exploration_.witnesses[concern] = std::move(witness)).doubtful) return;
  open_.erase(concern);
  // Watching a cell for lost updates costs states, which are wasted once its card is decided.
  semantics::Lessons& lessons = semantics_.lessons();
  if (concern.kind == Kind::Race && lessons.raced.insert(concern.index).second) throw semantics::Restart{};
}

}  // namespace riffle::search
