// Judges one state: its invariants, its races, and whether it is an end or a deadlock. Every backend uses
// it, through a Space that offers `State`, `look`, `after`, `any` and `view` as PlainSpace does.
#pragma once

#include <algorithm>
#include <bit>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <vector>

#include "interleave/search/recorder.hpp"

namespace riffle::search {

/// What the outlooks of all threads in a state come to.
struct Summary {
  std::uint64_t does = 0;
  std::uint64_t clashes = 0;
  semantics::ThreadSet waits_for = 0;
  semantics::PropertySet mid_update = 0;
  bool progress = false;
  bool eventful = false;
  bool truncated = false;

  void add(const semantics::Outlook& outlook) {
    clashes |= does & outlook.fears;
    does |= outlook.does;
    waits_for |= outlook.waits_for;
    mid_update |= outlook.mid_update;
    progress |= outlook.progress;
    eventful |= outlook.eventful;
    truncated |= outlook.truncated;
  }
};

template <class Space>
class Inspector {
 public:
  using State = typename Space::State;
  using Outlook = semantics::Outlook;
  using Outlooks = std::span<const Outlook* const>;
  using ThreadSet = semantics::ThreadSet;

  /// `schedule` gives the way to the state being inspected.
  Inspector(Space& space, semantics::Semantics& semantics, Recorder& recorder, std::function<Schedule()> schedule)
      : space_(space), semantics_(semantics), recorder_(recorder), schedule_(std::move(schedule)) {
    for (int index = 0; const spec::Property& property : semantics.model().spec.properties) {
      const bool open = recorder.open({Concern::Kind::Property, index});
      if (open && property.kind == Kind::Invariant) invariants_ |= semantics::bit(index);
      if (open && property.kind == Kind::Reachable) goals_ |= semantics::bit(index);
      ++index;
    }
  }

  /// The invariants and `reachable` properties to test in a state, and what their predicates must not give.
  semantics::PropertySet to_test(const Summary& summary) const { return (invariants_ & ~summary.mid_update) | goals_; }
  bool sought(int property) const { return (goals_ & semantics::bit(property)) != 0; }
  /// For a backend that meets states in order of depth, and so cannot find a shorter witness later.
  void stop_testing_decided() {
    for (semantics::PropertySet rest = invariants_ | goals_; rest != 0; rest &= rest - 1) {
      if (recorder_.open({Concern::Kind::Property, std::countr_zero(rest)})) continue;
      invariants_ &= ~(rest & -rest);
      goals_ &= ~(rest & -rest);
    }
  }

  void inspect(const State& state, Outlooks outlooks, const Summary& summary, std::size_t depth) {
    depth_ = depth;
    for (semantics::PropertySet rest = to_test(summary); rest != 0; rest &= rest - 1) {
      const int property = std::countr_zero(rest);
      if (space_.any(state, property, sought(property))) report(state, {{Concern::Kind::Property, property}});
    }
    if (summary.eventful) report_events(state, outlooks);
    if (summary.clashes != 0) report_races(state, outlooks);
    if (const ThreadSet stuck = summary.waits_for != 0 ? waiting_for_ever(outlooks) : 0) {
      report(state, {.concern = {Concern::Kind::Deadlock},
                     .message = "These wait for a mutex or a thread that can never be released.",
                     .stuck = stuck});
    }
    if (!summary.progress && !moves_on_alone(state, outlooks)) judge_rest(state, outlooks);
  }

  /// The threads that wait for each other, or for the mutex of a thread that has ended.
  static ThreadSet waiting_for_ever(Outlooks outlooks) {
    ThreadSet stuck = 0;
    ThreadSet ended = 0;
    for (std::size_t thread = 0; thread < outlooks.size(); ++thread) {
      if (outlooks[thread]->waits_for != 0) stuck |= semantics::bit(static_cast<int>(thread));
      if (outlooks[thread]->status == Outlook::Status::Absent) ended |= semantics::bit(static_cast<int>(thread));
    }
    for (ThreadSet before = 0; before != stuck;) {
      before = stuck;
      for (ThreadSet rest = stuck; rest != 0; rest &= rest - 1) {
        if ((outlooks[std::countr_zero(rest)]->waits_for & (stuck | ended)) == 0) stuck &= ~(rest & -rest);
      }
    }
    return stuck;
  }

 private:
  using Kind = spec::Property::Kind;

  void report(const State& state, Sighting sighting) {
    auto reader = space_.view(state);
    sighting.doubtful = sighting.doubtful || semantics_.doubtful(reader);
    if (recorder_.wants(sighting.concern, sighting.doubtful, depth_)) recorder_.record(sighting, schedule_());
  }

  void report_events(const State& state, Outlooks outlooks) {
    for (int thread = 0; thread < std::ssize(outlooks); ++thread) {
      for (std::size_t index = 0; const semantics::Move& move : outlooks[thread]->moves) {
        for (const semantics::Event& event : move.events) {
          if (recorder_.wants(event.concern, false, depth_))
            report(state, {event.concern, move.doubtful, event.message, {{thread, index}}});
        }
        ++index;
      }
    }
  }

  void report_races(const State& state, Outlooks outlooks) {
    for (int second = 1; second < std::ssize(outlooks); ++second) {
      for (int first = 0; first < second; ++first) {
        if ((outlooks[first]->does & outlooks[second]->fears) == 0) continue;
        for (const semantics::Access& one : outlooks[first]->accesses) {
          for (const semantics::Access& other : outlooks[second]->accesses) {
            if (const auto event = semantics_.race(one, other))
              report(state, {event->concern, false, event->message, {{first, 0}, {second, 0}}});
          }
        }
      }
    }
  }

  // A quick way to see that a state is not at rest.
  bool moves_on_alone(const State& state, Outlooks outlooks) {
    constexpr int kSteps = 16;
    for (int thread = 0; thread < std::ssize(outlooks); ++thread) {
      if (outlooks[thread]->status != Outlook::Status::Ready) continue;
      State next = space_.after(state, *outlooks[thread], 0);
      for (int step = 0; step < kSteps && next != state; ++step) {
        const auto outlook = space_.look(next, thread);
        if (outlook->progress) return true;
        if (outlook->status != Outlook::Status::Ready) break;
        next = space_.after(next, *outlook, 0);
      }
    }
    return false;
  }

  struct Rest {
    ThreadSet moving = 0;
    ThreadSet idle = 0;
  };

  // At rest, nothing that can happen changes a tracked value, and whatever does happen leads back here.
  std::optional<Rest> at_rest(const State& state) {
    Rest rest;
    std::map<State, std::vector<const State*>> sources{{state, {}}};
    std::vector<const State*> open{&sources.begin()->first};
    while (!open.empty()) {
      const State* from = open.back();
      open.pop_back();
      for (int thread = 0; thread < semantics_.threads(); ++thread) {
        const auto outlook = space_.look(*from, thread);
        if (outlook->progress) return std::nullopt;
        if (outlook->may_idle) rest.idle |= semantics::bit(thread);
        for (std::size_t index = 0; index < outlook->moves.size(); ++index) {
          if (outlook->moves[index].spurious) continue;
          rest.moving |= semantics::bit(thread);
          if (outlook->moves[index].lap) rest.idle |= semantics::bit(thread);
          const auto [to, added] = sources.try_emplace(space_.after(*from, *outlook, index));
          to->second.push_back(from);
          if (added) open.push_back(&to->first);
        }
      }
    }
    std::set<const State*> returning{&sources.find(state)->first};
    for (open.assign(returning.begin(), returning.end()); !open.empty();) {
      const State* to = open.back();
      open.pop_back();
      for (const State* from : sources.at(*to)) {
        if (returning.insert(from).second) open.push_back(from);
      }
    }
    return returning.size() == sources.size() ? std::optional(rest) : std::nullopt;
  }

  void judge_rest(const State& state, Outlooks outlooks) {
    const std::optional<Rest> rest = at_rest(state);
    if (!rest) return;
    const std::vector<spec::Property>& properties = semantics_.model().spec.properties;
    bool terminal = false;
    for (int index = 0; index < std::ssize(properties); ++index) {
      terminal = terminal || (properties[index].kind == Kind::Terminal && space_.any(state, index, true));
    }
    ThreadSet stuck = 0;
    for (int thread = 0; thread < std::ssize(outlooks); ++thread) {
      const ThreadSet self = semantics::bit(thread);
      const bool on_mutex = outlooks[thread]->on_mutex && (rest->moving & self) == 0;
      if (outlooks[thread]->status != Outlook::Status::Absent && (on_mutex || (!terminal && (rest->idle & self) == 0)))
        stuck |= self;
    }
    if (stuck != 0) {
      report(state, {.concern = {Concern::Kind::Deadlock},
                     .message = "Not every handler has finished, and none can move.",
                     .stuck = stuck});
      return;
    }
    for (int index = 0; index < std::ssize(properties); ++index) {
      if (properties[index].kind == Kind::AtEnd && space_.any(state, index, false))
        report(state, {{Concern::Kind::Property, index}});
    }
  }

  Space& space_;
  semantics::Semantics& semantics_;
  Recorder& recorder_;
  std::function<Schedule()> schedule_;
  semantics::PropertySet invariants_ = 0;
  semantics::PropertySet goals_ = 0;
  std::size_t depth_ = 0;
};

}  // namespace riffle::search
