// Judges one state: its invariants, its races, and whether it is an end or a deadlock. Every backend uses
// it, through a Space that offers `State`, `look`, `after`, `any` and `view` as PlainSpace does.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "interleave/semantics/semantics.hpp"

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

/// The threads that wait for each other, or for the mutex of a thread that has ended.
template <class OutlookOf>
semantics::ThreadSet waiting_for_ever(std::size_t threads, OutlookOf outlook_of) {
  std::array<semantics::ThreadSet, spec::kMaxThreads> awaited;  // Set before use
  semantics::ThreadSet stuck = 0;
  semantics::ThreadSet ended = 0;
  for (std::size_t thread = threads; thread-- > 0;) {
    const auto& outlook = outlook_of(thread);
    awaited[thread] = outlook.waits_for;
    stuck = 2 * stuck + (outlook.waits_for != 0 ? 1 : 0);
    ended = 2 * ended + (outlook.status == semantics::Outlook::Status::Absent ? 1 : 0);
  }
  for (semantics::ThreadSet before = 0; stuck != 0 && before != stuck;) {
    before = std::exchange(stuck, 0);
    for (std::size_t thread = threads; thread-- > 0;)
      stuck = 2 * stuck + ((awaited[thread] & (before | ended)) != 0 ? 1 : 0);
  }
  return stuck;
}

/// Calls `visit(first thread, its access, second thread, its access)` for all that might race.
template <class OutlookOf, class Visit>
void for_each_clash(std::size_t threads, OutlookOf outlook_of, Visit visit) {
  for (int second = 1; std::cmp_less(second, threads); ++second) {
    for (int first = 0; first < second; ++first) {
      if ((outlook_of(first).does & outlook_of(second).fears) == 0) continue;
      for (const semantics::Access& one : outlook_of(first).accesses) {
        for (const semantics::Access& other : outlook_of(second).accesses) visit(first, one, second, other);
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
struct Sighting {
  Concern concern;
  bool doubtful = false;
  std::string message;     // if empty, it is told from the state
  std::vector<Pick> last;  // moves from that state which show it: one that breaks a rule, or two that race
  semantics::ThreadSet stuck = 0;
  bool at_rest = false;
};

template <class Space>
class Inspector {
 public:
  using State = typename Space::State;
  using Outlooks = std::vector<decltype(std::declval<Space&>().look(State(), 0))>;

  Inspector(Space& space, semantics::Semantics& semantics) : space_(space), semantics_(semantics) {}

  /// `outlooks` are those of the first threads, where the caller has them already.
  std::vector<Sighting> inspect(const State& state, const StateTests& tests, Outlooks outlooks = {}) && {
    while (std::ssize(outlooks) < semantics_.threads())
      outlooks.push_back(space_.look(state, static_cast<int>(outlooks.size())));
    Summary summary;
    for (const auto& outlook : outlooks) summary.add(*outlook);
    for (semantics::PropertySet rest = tests.due(summary.mid_update); rest != 0; rest &= rest - 1) {
      const int property = std::countr_zero(rest);
      if (!space_.any(state, property, (tests.invariants & semantics::bit(property)) == 0)) continue;
      if ((tests.terminals & semantics::bit(property)) == 0) {
        report(state, {{Concern::Kind::Property, property}});
      } else if (!at_rest(state)) {
        semantics_.observed().loose_terminals.insert(property);
      }
    }
    if (summary.eventful) report_events(state, outlooks);
    if (summary.clashes != 0) report_races(state, outlooks);
    if (const ThreadSet stuck = summary.waits_for != 0 ? waiting_for_ever(outlooks.size(), each_of(outlooks)) : 0) {
      report(state, {.concern = {Concern::Kind::Deadlock},
                     .message = "These wait for a mutex or a thread that can never be released.",
                     .stuck = stuck});
    }
    if (!summary.progress) judge_rest(state, outlooks);
    return std::move(found_);
  }

 private:
  using Kind = spec::Property::Kind;
  using Outlook = semantics::Outlook;
  using ThreadSet = semantics::ThreadSet;

  static auto each_of(const Outlooks& outlooks) {
    return [&outlooks](std::size_t thread) -> const Outlook& { return *outlooks[thread]; };
  }

  void report(const State& state, Sighting sighting) {
    auto reader = space_.view(state);
    sighting.doubtful = sighting.doubtful || semantics_.doubtful(reader);
    found_.push_back(std::move(sighting));
  }

  void report_events(const State& state, const Outlooks& outlooks) {
    for (int thread = 0; thread < std::ssize(outlooks); ++thread) {
      for (std::size_t index = 0; const semantics::Move& move : outlooks[thread]->moves) {
        for (const semantics::Event& event : move.events)
          report(state, {event.concern, move.doubtful, event.message, {{thread, index}}});
        ++index;
      }
    }
  }

  void report_races(const State& state, const Outlooks& outlooks) {
    for_each_clash(outlooks.size(), each_of(outlooks),
                   [&](int first, const semantics::Access& one, int second, const semantics::Access& other) {
                     if (const auto event = semantics_.race(one, other))
                       report(state, {event->concern, false, event->message, {{first, 0}, {second, 0}}});
                   });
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
    for (std::size_t next = 0; next < open.size(); ++next) {
      const State* from = open[next];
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

  void judge_rest(const State& state, const Outlooks& outlooks) {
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
                     .stuck = stuck,
                     .at_rest = true});
      return;
    }
    for (int index = 0; index < std::ssize(properties); ++index) {
      if (properties[index].kind == Kind::AtEnd && space_.any(state, index, false))
        report(state, {.concern = {Concern::Kind::Property, index}, .at_rest = true});
    }
  }

  Space& space_;
  semantics::Semantics& semantics_;
  std::vector<Sighting> found_;
};

}  // namespace riffle::search
