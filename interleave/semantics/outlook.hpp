// What one thread can do in one state. Backends know nothing else about the semantics.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "interleave/findings.hpp"
#include "interleave/semantics/slots.hpp"

namespace riffle::semantics {

using ThreadId = int;
using ThreadSet = std::uint64_t;
using PropertySet = std::uint64_t;
using SubjectSet = std::uint64_t;  // of Cells::subjects

constexpr std::uint64_t bit(int index) { return std::uint64_t{1} << index; }

struct Event {
  Concern concern;
  std::string message;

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

/// One operation that others can see, and all that its thread then does unseen.
struct Move {
  Assignments writes;       // ordered by slot
  SubjectSet subjects = 0;  // those that see it as a step
  Rounds rounds;
  bool progress = false;  // it cannot be part of an idle loop
  bool spurious = false;
  bool halts = false;  // the run ends here
  bool lap = false;    // a repeating handler is about to start again
  bool doubtful = false;
  std::vector<Event> events;
  std::vector<Step> steps;  // only when narrating
};

struct Access {
  SlotId slot = 0;
  bool writes = false;
  bool atomic = false;
  bool store = false;  // a write that is no read-modify-write
  model::Value value;
  model::SiteId site = 0;
  model::SiteId at = 0;
};

struct Outlook {
  enum class Status : std::uint8_t {
    Absent,  // finished, or not started by anyone
    Ready,
    Blocked,  // though it may still wake spuriously
    Held,     // another thread is in an atomic step
    Cut,      // riffle does not follow it further, so nothing can be said about its being stuck
  };

  /// Two threads' next accesses can only race if one's `does` meets the other's `fears`.
  std::uint64_t does = 0;
  std::uint64_t fears = 0;
  ThreadSet waits_for = 0;     // all of them must move before this one can
  PropertySet mid_update = 0;  // invariants that are not to be judged now
  Status status = Status::Absent;
  bool progress = false;
  bool eventful = false;
  bool truncated = false;
  bool on_mutex = false;
  bool may_idle = false;
  std::vector<Move> moves;
  std::vector<Access> accesses;
  std::vector<Step> waiting;  // only when narrating
};

}  // namespace riffle::semantics
