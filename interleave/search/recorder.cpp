#include "interleave/search/recorder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "interleave/search/budget.hpp"
#include "interleave/search/concrete_values.hpp"
#include "interleave/semantics/narrator.hpp"

namespace riffle::search {

using semantics::ThreadMoves;
using Kind = Concern::Kind;

namespace {

constexpr std::size_t kMaxMovesToShrink = 2000;
const model::Assumed kCauses{"Scans", "A card of a scan shows only the first {limit} ways in which it is violated.",
                             150};

void append(std::vector<Step>& steps, const std::vector<Step>& more) {
  steps.insert(steps.end(), more.begin(), more.end());
}

/// It still shows what the thread keeps looking at. A lock that it takes on each round is not what holds it up.
Step as_endless_loop(Step step) {
  if (step.before.empty()) step.cell.clear();
  step.primitive = Primitive::Blocked;
  step.on_mutex = false;
  step.note = kLoopsForEver;
  return step;
}

}  // namespace

Recorder::Recorder(semantics::Semantics& semantics, std::vector<semantics::Assignments> initial,
                   Exploration& exploration)
    : semantics_(semantics), space_(semantics), initial_(std::move(initial)), exploration_(exploration) {
  const spec::Declarations& spec = semantics.model().spec;
  // What has outlasted a restart is not traced again.
  for (const auto& [concern, witness] : exploration.witnesses) lengths_[concern] = 0;
  if (semantics.model().checks_outcomes()) {
    open_ = {{Kind::Outcome}};
    return;
  }
  open_ = semantics.model().checks_memory() ? std::set<Concern>{{Kind::MemoryError}, {Kind::DataRace}}
                                            : std::set<Concern>{{Kind::Deadlock}, {Kind::Assertion}};
  for (int index = 0; index < std::ssize(spec.properties); ++index) {
    if (spec.properties[index].has_finite_witness() || spec.properties[index].temporal())
      open_.insert({Kind::Property, index});
  }
  for (int cell = 0; cell < std::ssize(spec.cells); ++cell) {
    if (spec.cells[cell].kind != spec::Cell::Kind::Calls && !semantics.refinements().raced.contains(cell))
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
  if (known == lengths_.end()) {
    if (concern.cause.empty() || !open_.contains(concern.of_any_cause())) return open_.contains(concern);
    const auto is_alike = [&](const auto& other) { return other.first.kind == concern.kind; };
    if (std::ranges::count_if(lengths_, is_alike) < kCauses.limit) return true;
    semantics_.observed().assumptions.insert(kCauses.sentence());
    return false;
  }
  return std::pair(doubtful, moves) < std::pair(exploration_.witnesses.at(concern).doubtful, known->second);
}

std::optional<PlainSpace::State> Recorder::replay(const Schedule& schedule, std::vector<Step>* steps) {
  PlainSpace::State state = space_.apply({}, initial_.at(schedule.initial));
  for (const Pick& pick : schedule.picks) {
    const auto thread_moves = space_.moves_of(state, pick.thread, steps != nullptr);
    if (pick.move >= thread_moves->moves.size() || thread_moves->moves[pick.move].halts) return std::nullopt;
    if (steps) append(*steps, thread_moves->moves[pick.move].steps);
    state = space_.after(state, *thread_moves, pick.move);
  }
  return state;
}

std::optional<Finding> Recorder::finding_after(const Schedule& schedule, const Concern& concern) {
  const std::optional<PlainSpace::State> state = replay(schedule);
  if (!state) return std::nullopt;
  std::optional<Finding> firmest;
  for (Finding& finding : Inspector(space_, semantics_).inspect(*state, tests_)) {
    if (finding.concern == concern && (!firmest || finding.doubtful < firmest->doubtful)) firmest = std::move(finding);
  }
  return firmest;
}

// Minimizes a schedule, in the manner of delta debugging. A move can only be left out with all that its thread does
// later, so each thread's last moves are dropped, in halving amounts, for as long as a replay shows the same finding.
void Recorder::shrink(Schedule& schedule, Finding& finding) {
  for (std::size_t before = 0; std::exchange(before, schedule.picks.size()) != schedule.picks.size();) {
    for (semantics::ThreadId thread = semantics_.threads(); thread-- > 0;) {
      const auto moves = [&] { return std::ranges::count(schedule.picks, thread, &Pick::thread); };
      for (std::ptrdiff_t cut = moves(); cut > 0;) {
        Schedule shorter{schedule.initial, {}};
        std::ranges::copy_if(
            schedule.picks, std::back_inserter(shorter.picks),
            [thread, kept = moves() - cut](const Pick& pick) mutable { return pick.thread != thread || kept-- > 0; });
        std::optional<Finding> still = finding_after(shorter, finding.concern);
        if (!still || still->doubtful > finding.doubtful) {
          cut /= 2;
          continue;
        }
        schedule = std::move(shorter);
        finding = *std::move(still);
        cut = std::min(cut, moves());
      }
    }
  }
}

std::string Recorder::describe(const Finding& finding, const PlainSpace::State& state, std::vector<Step>& steps) {
  if (finding.concern.kind == Kind::Deadlock) {
    for (semantics::ThreadId thread = 0; thread < semantics_.threads(); ++thread) {
      if (!finding.stuck.contains(thread)) continue;
      const auto thread_moves = space_.moves_of(state, thread, true);
      const bool waits = !thread_moves->waiting.empty() || thread_moves->moves.empty();
      const std::vector<Step>& next = waits ? thread_moves->waiting : thread_moves->moves[0].steps;
      if (next.empty()) continue;
      const bool loops = !waits || finding.looping.contains(thread);
      steps.push_back(loops ? as_endless_loop(next.front()) : next.front());
    }
    return finding.message;
  }
  const spec::Property::Kind kind = semantics_.model().spec.properties[finding.concern.index].kind;
  std::string values;
  PlainSpace::View reader = space_.view(state);
  semantics_.cells().any(finding.concern.index, reader, kind == spec::Property::Kind::Reachable, &values);
  return kind == spec::Property::Kind::AtEnd ? fmt::format("At the end, {}.", values)
                                             : fmt::format("After the last step, {}.", values);
}

void Recorder::record(const Concern& concern, Schedule schedule, bool shortest) {
  std::optional<Finding> found = finding_after(schedule, concern);
  if (!found) throw std::logic_error("a trace does not replay against the model");
  Finding& finding = *found;
  try {
    if (!shortest && schedule.picks.size() <= kMaxMovesToShrink) shrink(schedule, finding);
  } catch (const OutOfBudget&) {
    // A longer trace beats none. The search stops at its own next look at the budget.
    semantics_.check_budget = nullptr;
  }
  PlainSpace::State end;
  Witness witness = tell(schedule, finding, end);
  if (semantics_.machine().exact()) {
    PlainSpace::View reader = space_.view(end);
    std::vector<solver::Fact> facts = semantics_.paths().all(reader);
    if (finding.when.given) facts.push_back(*finding.when.given);
    witness = with_concrete_values(semantics_, std::move(facts), [&] {
      // A race's message has no values, and finding it a second time may not be news.
      return tell(schedule, finding.last.size() == 1 ? *finding_after(schedule, concern) : finding, end);
    });
  }
  keep(concern, std::move(witness), schedule.picks.size());
}

Witness Recorder::tell(const Schedule& schedule, const Finding& finding, PlainSpace::State& state) {
  std::vector<Step> steps;
  state = *replay(schedule, &steps);
  std::vector<std::string> subjects = finding.subjects;
  std::string message = finding.message;
  if (finding.concern.kind == Kind::Outcome) {
    PlainSpace::View reader = space_.view(state);
    subjects = semantics_.outcomes().differences(reader);
    message = subjects.empty()
                  ? "No serial run of these calls ends."
                  : fmt::format("No serial run of these calls has this outcome. The nearest differs in {}.",
                                fmt::join(subjects, ", and in "));
  } else if (finding.last.empty()) {
    message = describe(finding, state, steps);
  }
  for (const Pick& pick : finding.last) {
    const auto thread_moves = space_.moves_of(state, pick.thread, true);
    if (thread_moves->moves.empty()) continue;
    const semantics::Move& move = thread_moves->moves.at(pick.move);
    append(steps, move.steps);
    state = space_.apply(state, move.writes);
  }
  if (finding.when.doubt) {
    const auto last = std::ranges::find_if(steps.rbegin(), steps.rend(), &Step::declared);
    Step doubt = last == steps.rend() ? Step() : Step{.thread = last->thread, .handler = last->handler, .at = last->at};
    semantics::tell_doubt(doubt, *finding.when.doubt);
    steps.push_back(std::move(doubt));
  }
  return {std::move(message), std::move(steps), finding.doubtful, finding.excusable, std::move(subjects)};
}

bool Recorder::done() const {
  const auto is_new = [](const auto& found) { return found.second != 0; };
  if (semantics_.has_widened() && std::ranges::any_of(lengths_, is_new)) return true;
  if (!enough_.empty() && std::ranges::all_of(enough_, [&](const Concern& concern) {
        const auto found = exploration_.witnesses.find(concern);
        return found != exploration_.witnesses.end() && !found->second.doubtful;
      }))
    return true;
  return open_.empty() && !names_all_races_;
}

void Recorder::keep(const Concern& concern, Witness witness, std::size_t moves) {
  lengths_[concern] = moves;
  witness.weak = semantics_.weak_slot() != nullptr;
  if ((exploration_.witnesses[concern] = std::move(witness)).doubtful) return;
  if (open_.erase(concern) == 0 && !concern.cause.empty()) return;
  if (semantics_.model().checks_memory()) return semantics_.racing_fields().traced(concern);
  // Watching a cell for lost updates costs states, which are wasted once its card is decided.
  semantics::Refinements& refinements = semantics_.refinements();
  if (concern.kind == Kind::Race && refinements.raced.insert(concern.index).second) throw semantics::Restart{};
}

}  // namespace riffle::search
