#include "interleave/temporal/witness.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "interleave/search/concrete_values.hpp"
#include "interleave/temporal/evaluator.hpp"

namespace riffle::temporal {
namespace {

using semantics::bit;
using semantics::ThreadId;
using Status = semantics::ThreadMoves::Status;

class Replay {
 public:
  Replay(const semantics::Assignments& initial, int subject, semantics::Semantics& semantics)
      : semantics_(semantics),
        spec_(semantics.model().spec),
        property_(spec_.properties[semantics.cells().subjects()[subject].property]),
        subject_(subject),
        space_(semantics),
        state_(space_.apply({}, initial)) {}

  std::optional<Witness> run(const Lasso& lasso) {
    observe();
    for (const RunGraph::Move& move : lasso.stem) make(move, false);
    const search::PlainSpace::State entry = state_;
    const std::size_t stem_letters = letters_.size();
    note_obligations();
    LoopTally loops;
    for (const RunGraph::Move& move : lasso.cycle) {
      loops.add(move);
      make(move, true);
      note_obligations();
    }
    const bool halted = !lasso.stem.empty() && lasso.stem.back().halts;
    if (state_ != entry || loops.any_endless() ||
        std::ranges::any_of(lasso.cycle, [](const RunGraph::Move& move) { return move.spurious || move.halts; }) ||
        (!halted && (always_obliged_ | offered_).meets(~moved_)) || letters_.empty())
      return std::nullopt;
    const std::optional<int> broken = broken_case(std::min(stem_letters, letters_.size() - 1));
    if (!broken) return std::nullopt;

    const bool shows_a_cycle =
        std::ranges::any_of(steps_, [](const Step& step) { return step.in_cycle && !step.marks_only(); });
    if (!shows_a_cycle) add_standstill(halted);
    search::PlainSpace::View view = space_.view(state_);
    return Witness{message(*broken, shows_a_cycle, halted), std::move(steps_), semantics_.doubtful(view)};
  }

  std::vector<solver::Fact> path_condition() {
    search::PlainSpace::View view = space_.view(state_);
    return semantics_.paths().all(view);
  }

 private:
  std::optional<int> broken_case(std::size_t loop_start) const {
    for (int one_case = 0; one_case < property_.cases(); ++one_case) {
      const auto alphabet = [&](const std::string& name) { return spec_.atom(property_, name, one_case); };
      if (!is_true_of(spec_.formula_of(property_), alphabet, letters_, loop_start)) return one_case;
    }
    return std::nullopt;
  }

  void observe() {
    search::PlainSpace::View view = space_.view(state_);
    if (const std::optional<Letter> letter = semantics_.cells().letter(subject_, view)) letters_.push_back(*letter);
  }

  void make(const RunGraph::Move& pick, bool in_cycle) {
    const auto thread_moves = space_.moves_of(state_, pick.thread, true);
    const semantics::Move& move = thread_moves->moves.at(pick.index);
    for (const Step& step : move.steps) steps_.emplace_back(step).in_cycle = in_cycle;
    state_ = space_.apply(state_, move.writes);
    if ((move.subjects & bit(subject_)) != 0) observe();
    moved_.insert(pick.thread, in_cycle && !move.spurious);
  }

  const semantics::Record& record(ThreadId thread) {
    return semantics_.record(space_.view(state_).get(semantics_.slots().of(semantics::SlotKey::Kind::Thread, thread)));
  }

  void note_obligations() {
    for (ThreadId thread = 0; thread < semantics_.threads(); ++thread) {
      const bool ready = space_.moves_of(state_, thread)->status == Status::Ready;
      const bool fair = semantics_.fair(thread, record(thread));
      if (!ready || !fair) always_obliged_.erase(thread);
      offered_.insert(thread, ready && fair && semantics_.awaited(record(thread)));
      unfair_.insert(thread, ready && !fair);
    }
    always_obliged_ &= ThreadSet::first(semantics_.threads());
  }

  // A run in which nothing more happens has no cycle to show. It shows who waits instead, or else a closing `end`.
  void add_standstill(bool halted) {
    const std::size_t before = steps_.size();
    for (ThreadId thread = 0; !halted && thread < semantics_.threads(); ++thread) {
      for (const auto thread_moves = space_.moves_of(state_, thread, true); const Step& step : thread_moves->waiting)
        steps_.emplace_back(step).in_cycle = true;
    }
    if (steps_.size() != before) return;
    Step last{.at = spec_.handlers[0].at};
    for (const Step& step : steps_) last = step.at.known() ? step : last;
    steps_.push_back({.primitive = Primitive::End,
                      .thread = last.thread,
                      .handler = last.handler,
                      .instance = last.instance,
                      .task = last.task,
                      .at = last.at,
                      .note = "nothing more happens",
                      .in_cycle = true});
  }

  std::string message(int one_case, bool cycles, bool halted) {
    std::string text =
        fmt::format("{} {}.",
                    property_.kind == spec::Property::Kind::Ltl
                        ? fmt::format("The formula is false{} of this run,", property_.naming(one_case))
                        : fmt::format("'{}' is true and '{}' never follows{} in this run,", property_.formulas[0],
                                      property_.formulas[1], property_.naming(one_case)),
                    cycles ? "whose cycle repeats for ever" : "after which nothing changes");
    std::set<std::string> starved;
    for (ThreadId thread = 0; !halted && thread < semantics_.threads(); ++thread) {
      if (!(unfair_ & ~moved_).contains(thread)) continue;
      const int handler = record(thread).phase == semantics::Record::Phase::Running
                              ? record(thread).handler
                              : semantics_.identity(thread).handler;
      starved.insert(handler == semantics::Identity::kPooled ? "a request" : spec_.handlers[handler].name());
    }
    return starved.empty() ? text : fmt::format("{} Starved, as .unfair() allows: {}.", text, fmt::join(starved, ", "));
  }

  semantics::Semantics& semantics_;
  const spec::Declarations& spec_;
  const spec::Property& property_;
  int subject_;
  search::PlainSpace space_;
  search::PlainSpace::State state_;
  std::vector<Step> steps_;
  std::vector<Letter> letters_;
  ThreadSet moved_;
  ThreadSet always_obliged_ = ThreadSet::all();
  ThreadSet offered_;
  ThreadSet unfair_;
};

}  // namespace

std::optional<Witness> witness_of(const Lasso& lasso, const semantics::Assignments& initial, int subject,
                                  semantics::Semantics& semantics) {
  Replay replay(initial, subject, semantics);
  std::optional<Witness> witness = replay.run(lasso);
  if (!witness || !semantics.machine().exact()) return witness;
  return search::with_concrete_values(semantics, replay.path_condition(),
                                      [&] { return *Replay(initial, subject, semantics).run(lasso); });
}

}  // namespace riffle::temporal
