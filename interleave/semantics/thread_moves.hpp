// What one thread can do in one state. Backends know nothing else about the semantics.
#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <vector>

#include "interleave/findings.hpp"
#include "interleave/semantics/slots.hpp"

namespace riffle::semantics {

using riffle::ThreadId;
using riffle::ThreadSet;
using PropertySet = std::uint64_t;
using SubjectSet = std::uint64_t;  // of Cells::subjects

constexpr std::uint64_t bit(int index) { return std::uint64_t{1} << index; }

/// When something that depends on unknown values is so.
struct Case {
  std::optional<solver::Fact> given;  // beside the path condition
  std::optional<model::Gap> doubt;    // why the code may not have such values

  bool operator==(const Case&) const = default;
};

/// A violation that a move commits.
struct Event {
  Concern concern;
  std::string message;
  Case when;
  std::vector<std::string> subjects;  // see Witness

  bool operator==(const Event&) const = default;
};

/// The counted loops whose length is not known, as one thread goes through them. Loops may share a bit.
struct Rounds {
  std::uint64_t continued = 0;
  std::uint64_t entered = 0;

  /// Such a loop ends, so a run can only keep going round it by entering it again and again.
  std::uint64_t endless() const { return continued & ~entered; }
  Rounds& operator|=(const Rounds& more) {
    continued |= more.continued;
    entered |= more.entered;
    return *this;
  }
  auto operator<=>(const Rounds&) const = default;
};

/// A transition: one visible operation, and the invisible ones that its thread performs after it.
struct Move {
  Assignments writes;       // ordered by slot
  SubjectSet subjects = 0;  // the temporal properties for which it is a step
  Rounds rounds;
  bool progress = false;  // it cannot be part of an idle loop
  bool spurious = false;  // a spurious wakeup or failure, or an access that lags
  bool halts = false;     // the run ends here
  bool lap = false;       // a repeating handler is about to start again
  bool doubtful = false;  // it rests on a guess
  std::vector<Event> events;
  std::vector<Step> steps;  // only when narrating

  bool operator==(const Move&) const = default;
};

struct Access {
  SlotId slot = 0;
  bool writes = false;
  bool atomic = false;
  bool store = false;  // a write that is no read-modify-write
  model::Value value;
  model::SiteId site = 0;
  model::SiteId at = 0;
  // In a model for `data-race-free`, `slot` stands for the whole object.
  std::int64_t begin = 0;
  std::int64_t end = 0;
  bool dies = false;
  bool doubtful = false;    // the code may not make it, or not there
  std::uint32_t locks = 0;  // see RacingFields::number_of
  int caller = -1;          // under `scan_rules`: the handler that makes it, unless a thread or a task does

  auto operator<=>(const Access&) const = default;
};

/// What a race between these two lines means to the cards that depend on it.
model::Gap gap_of_race(const std::string& name, const Location& one, const Location& other, model::Criteria criteria);

struct ThreadMoves {
  enum class Status : std::uint8_t {
    Absent,  // finished, or not started by anyone
    Ready,
    Blocked,  // though it may still wake spuriously
    Held,     // another thread is in an atomic step
    Cut,      // riffle does not follow it further, so nothing can be said about its being stuck
  };

  /// A filter for races, with a bit for each kind of access to each hashed location: the accesses that the thread makes
  /// next, and those that would conflict with them. Two threads can only race if one's first meets the other's second.
  std::uint64_t access_mask = 0;
  std::uint64_t conflict_mask = 0;
  ThreadSet waits_for;         // all of them must move before this one can
  PropertySet mid_update = 0;  // invariants that are not to be judged now
  Status status = Status::Absent;
  bool progress = false;   // some move makes progress
  bool eventful = false;   // some move has events
  bool truncated = false;  // by --max-ops
  bool held_back = false;  // by a constraint
  bool on_mutex = false;   // it is blocked on a mutex or a strand
  bool may_idle = false;   // its wait may last for ever
  std::vector<Move> moves;
  std::vector<Access> accesses;
  std::vector<Step> waiting;  // what it is blocked on; only when narrating

  bool operator==(const ThreadMoves&) const = default;
};

}  // namespace riffle::semantics
