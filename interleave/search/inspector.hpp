// Judges one state: its invariants, its races, and whether it is an end or a deadlock. Every backend uses
// it, through a Space that offers `State`, `moves_of`, `after`, `any` and `view` as PlainSpace does.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <deque>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "interleave/search/stalls.hpp"
#include "interleave/semantics/semantics.hpp"

namespace riffle::search {

/// The union of all threads' ThreadMoves in one state.
struct Summary {
  std::uint64_t access_mask = 0;
  std::uint64_t clashes = 0;
  semantics::PropertySet mid_update = 0;
  bool progress = false;
  bool eventful = false;
  bool truncated = false;
  bool held_back = false;

  void add(const semantics::ThreadMoves& thread_moves) {
    clashes |= access_mask & thread_moves.conflict_mask;
    access_mask |= thread_moves.access_mask;
    mid_update |= thread_moves.mid_update;
    progress |= thread_moves.progress;
    eventful |= thread_moves.eventful;
    truncated |= thread_moves.truncated;
    held_back |= thread_moves.held_back;
  }
};

/// The threads that wait for each other, or for the mutex of a thread that has ended. It is a greatest fixed point on
/// the wait-for graph: a thread stays in the set while one that it waits for is in it, or has ended.
template <class Threads, class MovesOf>
Threads waiting_for_ever(std::size_t threads, MovesOf moves_of) {
  Threads stuck;
  Threads ended;
  for (ThreadId thread = 0; std::cmp_less(thread, threads); ++thread) {
    const auto& thread_moves = moves_of(thread);
    stuck.insert(thread, !thread_moves.waits_for.empty());
    ended.insert(thread, thread_moves.status == semantics::ThreadMoves::Status::Absent);
  }
  for (Threads before; !stuck.empty() && before != stuck;) {
    before = std::exchange(stuck, {});
    for (const ThreadId thread : before) stuck.insert(thread, moves_of(thread).waits_for.meets(before | ended));
  }
  return stuck;
}

/// Calls `visit(first thread, its access, second thread, its access)` for all that might race.
template <class MovesOf, class Visit>
void for_each_clash(std::size_t threads, MovesOf moves_of, Visit visit) {
  std::uint64_t earlier_accesses = 0;
  for (int second = 0; std::cmp_less(second, threads); ++second) {
    const bool clashes = (earlier_accesses & moves_of(second).conflict_mask) != 0;
    earlier_accesses |= moves_of(second).access_mask;
    for (int first = 0; clashes && first < second; ++first) {
      if ((moves_of(first).access_mask & moves_of(second).conflict_mask) == 0) continue;
      for (const semantics::Access& one : moves_of(first).accesses) {
        for (const semantics::Access& other : moves_of(second).accesses) visit(first, one, second, other);
      }
    }
  }
}

/// The `invariant`, `reachable` and `terminal` predicates that are still worth testing.
struct StateTests {
  semantics::PropertySet invariants = 0;
  semantics::PropertySet goals = 0;
  semantics::PropertySet terminals = 0;

  semantics::PropertySet due(semantics::PropertySet mid_update) const {
    return (invariants & ~mid_update) | goals | terminals;
  }
};

struct Pick {
  semantics::ThreadId thread = 0;
  std::size_t move = 0;
};

/// Something found in a state.
struct Finding {
  Concern concern;
  bool doubtful = false;
  std::string message;     // if empty, the Recorder words it from the state
  std::vector<Pick> last;  // moves from that state which show it: one that breaks a rule, or two that race
  ThreadSet stuck;
  bool quiescent = false;
  semantics::Case when;
  bool excusable = false;             // see Witness
  std::vector<std::string> subjects;  // likewise
  ThreadSet looping;                  // those that are stuck although they move
};

template <class Space>
class Inspector {
 public:
  using State = typename Space::State;
  using AllMoves = std::vector<decltype(std::declval<Space&>().moves_of(State(), 0))>;

  Inspector(Space& space, semantics::Semantics& semantics) : space_(space), semantics_(semantics) {}

  /// `all_moves` are those of the first threads, where the caller has them already.
  std::vector<Finding> inspect(const State& state, const StateTests& tests, AllMoves all_moves = {}) && {
    while (std::ssize(all_moves) < semantics_.threads())
      all_moves.push_back(space_.moves_of(state, static_cast<int>(all_moves.size())));
    Summary summary;
    for (const auto& thread_moves : all_moves) summary.add(*thread_moves);
    for (semantics::PropertySet rest = tests.due(summary.mid_update); rest != 0; rest &= rest - 1) {
      const int property = std::countr_zero(rest);
      const bool answer = (tests.invariants & semantics::bit(property)) == 0;
      if (!space_.any(state, property, answer)) continue;
      if ((tests.terminals & semantics::bit(property)) == 0) {
        report_property(state, {{Concern::Kind::Property, property}}, answer);
      } else if (!quiescent(state)) {
        semantics_.observed().loose_terminals.insert(property);
      }
    }
    if (summary.eventful) report_events(state, all_moves);
    if (summary.clashes != 0) report_races(state, all_moves);
    if (semantics_.model().checks_memory()) return std::move(found_);
    if (semantics_.model().checks_outcomes()) {
      if (!summary.progress) judge_outcome(state, all_moves);
      return std::move(found_);
    }
    if (const ThreadSet stuck = waiting_for_ever<ThreadSet>(all_moves.size(), each_of(all_moves)); !stuck.empty()) {
      report_deadlock(state,
                      {.message = "These wait for a mutex or a thread that can never be released.", .stuck = stuck});
      if (semantics_.model().spec.scan_rules) return std::move(found_);
    }
    if (!summary.progress) judge_quiescence(state, all_moves);
    return std::move(found_);
  }

 private:
  using Kind = spec::Property::Kind;
  using ThreadMoves = semantics::ThreadMoves;

  static auto each_of(const AllMoves& all_moves) {
    return [&all_moves](std::size_t thread) -> const ThreadMoves& { return *all_moves[thread]; };
  }

  void report(const State& state, Finding finding) {
    auto reader = space_.view(state);
    finding.doubtful = finding.doubtful || finding.when.doubt || semantics_.doubtful(reader);
    found_.push_back(std::move(finding));
  }

  void report_deadlock(const State& state, Finding finding) {
    finding.concern = {Concern::Kind::Deadlock};
    auto reader = space_.view(state);
    if (semantics_.model().spec.scan_rules)
      finding.concern.cause = cause_of_wait(semantics_, reader, finding.stuck, finding.excusable);
    report(state, std::move(finding));
  }

  void report_property(const State& state, Finding finding, bool answer) {
    auto reader = space_.view(state);
    if (semantics_.machine().exact())
      finding.when = semantics_.cells().any(finding.concern.index, reader, answer).value_or(finding.when);
    report(state, std::move(finding));
  }

  void report_events(const State& state, const AllMoves& all_moves) {
    for (int thread = 0; thread < std::ssize(all_moves); ++thread) {
      for (std::size_t index = 0; const semantics::Move& move : all_moves[thread]->moves) {
        for (const semantics::Event& event : move.events)
          report(state, {.concern = event.concern,
                         .doubtful = move.doubtful,
                         .message = event.message,
                         .last = {{thread, index}},
                         .when = event.when});
        ++index;
      }
    }
  }

  void report_races(const State& state, const AllMoves& all_moves) {
    for_each_clash(all_moves.size(), each_of(all_moves),
                   [&](int first, const semantics::Access& one, int second, const semantics::Access& other) {
                     auto reader = space_.view(state);
                     const bool doubtful = one.doubtful || other.doubtful || semantics_.doubtful(reader);
                     // A death comes last, so that the trace shows the other access and not a memory error.
                     const std::vector<Pick> order{{one.dies ? second : first, 0}, {one.dies ? first : second, 0}};
                     for (const semantics::Event& event : semantics_.race(one, other, doubtful))
                       report(state, {.concern = event.concern,
                                      .doubtful = doubtful,
                                      .message = event.message,
                                      .last = order,
                                      .subjects = event.subjects});
                   });
  }

  struct Quiescence {
    ThreadSet moving;
    ThreadSet idle;
  };

  // A short cut. Behind the choices of several threads at once, such as which request each serves, lie many states.
  bool makes_progress_alone(const State& state, ThreadId thread) {
    constexpr std::size_t kMaxStates = 1'000;
    std::set<State> seen{state};
    std::vector<const State*> open{&*seen.begin()};
    for (std::size_t next = 0; next < std::min(open.size(), kMaxStates); ++next) {
      const auto thread_moves = space_.moves_of(*open[next], thread);
      if (thread_moves->progress) return true;
      if (next == 0 && thread_moves->moves.size() < 2) break;
      for (std::size_t index = 0; index < thread_moves->moves.size(); ++index) {
        if (thread_moves->moves[index].spurious) continue;
        if (const auto [to, added] = seen.insert(space_.after(*open[next], *thread_moves, index)); added)
          open.push_back(&*to);
      }
    }
    return false;
  }

  // A state is quiescent if no move that can be reached from it makes progress, and each state so reached can lead back
  // to it: it lies in a terminal strongly connected component of idle loops. Only there is it an end or a deadlock.
  std::optional<Quiescence> quiescent(const State& state) {
    for (ThreadId thread = 0; thread < semantics_.threads(); ++thread) {
      if (makes_progress_alone(state, thread)) return std::nullopt;
    }
    Quiescence rest;
    // Moves that do not lag go the same way whatever the histories are, so those do not tell states apart here.
    const auto key_of = [&](const State& one) {
      return semantics_.weak_slot() ? space_.without(one, semantics_.weak_slot()->slot()) : one;
    };
    std::map<State, std::vector<const State*>> sources{{key_of(state), {}}};
    const State* const first = &sources.begin()->first;
    std::vector<const State*> open{first};
    std::deque<State> with_histories{state};
    for (std::size_t next = 0; next < open.size(); ++next) {
      if (gives_up_on_idling(semantics_, open.size())) return std::nullopt;
      const State* from = open[next];
      const State& whole = semantics_.weak_slot() ? with_histories[next] : *from;
      for (int thread = 0; thread < semantics_.threads(); ++thread) {
        const auto thread_moves = space_.moves_of(whole, thread);
        if (thread_moves->progress) return std::nullopt;
        if (thread_moves->may_idle) rest.idle.insert(thread);
        for (std::size_t index = 0; index < thread_moves->moves.size(); ++index) {
          if (thread_moves->moves[index].spurious) continue;
          rest.moving.insert(thread);
          if (thread_moves->moves[index].lap) rest.idle.insert(thread);
          State after = space_.after(whole, *thread_moves, index);
          const auto [to, added] = sources.try_emplace(key_of(after));
          to->second.push_back(from);
          if (!added) continue;
          open.push_back(&to->first);
          if (semantics_.weak_slot()) with_histories.push_back(std::move(after));
        }
      }
    }
    std::set<const State*> returning{first};
    for (open.assign(returning.begin(), returning.end()); !open.empty();) {
      const State* to = open.back();
      open.pop_back();
      for (const State* from : sources.at(*to)) {
        if (returning.insert(from).second) open.push_back(from);
      }
    }
    return returning.size() == sources.size() ? std::optional(rest) : std::nullopt;
  }

  void judge_outcome(const State& state, const AllMoves& all_moves) {
    for (int thread = 0; thread < std::ssize(all_moves); ++thread) {
      if (semantics_.identity(thread).parent < 0 && all_moves[thread]->status != ThreadMoves::Status::Absent) return;
    }
    if (!quiescent(state)) return;
    auto reader = space_.view(state);
    semantics::Outcomes& outcomes = semantics_.outcomes();
    if (semantics_.rules().serial) return outcomes.add_serial(reader);
    const std::optional<semantics::Case> fault = outcomes.fault_of(reader);
    if (!fault) return;
    Concern concern{Concern::Kind::Outcome};
    if (semantics_.model().spec.scan_rules) concern.cause = fmt::to_string(fmt::join(outcomes.calls_of(reader), " "));
    report(state, {.concern = std::move(concern), .quiescent = true, .when = *fault});
  }

  void judge_quiescence(const State& state, const AllMoves& all_moves) {
    const std::optional<Quiescence> rest = quiescent(state);
    if (!rest) return;
    if (semantics_.model().spec.scan_rules) {
      if (const std::optional<Stall> stall = find_stall(space_, semantics_, state))
        report_deadlock(state, {.message = stall->message,
                                .stuck = stall->stuck,
                                .quiescent = true,
                                .when = stall->when,
                                .excusable = stall->excusable,
                                .looping = rest->moving});
      return;
    }
    const std::vector<spec::Property>& properties = semantics_.model().spec.properties;
    bool terminal = false;
    for (int index = 0; index < std::ssize(properties); ++index) {
      terminal = terminal || (properties[index].kind == Kind::Terminal && space_.any(state, index, true));
    }
    ThreadSet stuck;
    for (int thread = 0; thread < std::ssize(all_moves); ++thread) {
      const bool on_mutex = all_moves[thread]->on_mutex && !rest->moving.contains(thread);
      if (all_moves[thread]->status != ThreadMoves::Status::Absent &&
          (on_mutex || (!terminal && !rest->idle.contains(thread))))
        stuck.insert(thread);
    }
    if (!stuck.empty()) {
      report_deadlock(state, {.message = "Not every handler has finished, and none can move.",
                              .stuck = stuck,
                              .quiescent = true,
                              .looping = rest->moving});
      return;
    }
    for (int index = 0; index < std::ssize(properties); ++index) {
      if (properties[index].kind == Kind::AtEnd && space_.any(state, index, false))
        report_property(state, {.concern = {Concern::Kind::Property, index}, .quiescent = true}, false);
    }
  }

  Space& space_;
  semantics::Semantics& semantics_;
  std::vector<Finding> found_;
};

}  // namespace riffle::search
