// The operations that each thread was seen to perform, and which follows which: the input of the
// weak-memory check.
#pragma once

#include <set>
#include <vector>

#include "interleave/model/interner.hpp"
#include "interleave/semantics/outlook.hpp"

namespace riffle::semantics {

struct MemoryEvent {
  enum class Role : std::uint8_t {
    Read,
    Store,
    Update,
    Publish,  // all that a thread has written to the object at `address` before sharing it
    Fence,
    // Pairs of these synchronize. Spawn and Join have the other thread as their address.
    Start,
    End,
    Spawn,
    Join,
    JoinTasks,
    Lock,
    Unlock,
    Notify,
    Wake,
    Point,  // only a place in the thread's code, where its ways part and meet
  };
  /// Values from 0 up to this are told apart, and it stands for all others.
  static constexpr std::int64_t kOtherValue = 4;

  ThreadId thread = 0;
  Role role = Role::Point;
  model::SiteId site = 0;
  model::SiteId at = 0;
  Address address;
  std::int64_t size = 0;
  model::Order order = model::Order::Plain;
  std::int64_t value = kOtherValue;  // that an atomic read or update saw, or a store wrote; a lock's mode
  std::vector<SlotId> locks;
  std::vector<SlotId> shared;  // those of them that others may hold too

  auto operator<=>(const MemoryEvent&) const = default;
};

struct ProgramOrder {
  model::Interner<MemoryEvent> events;
  std::set<std::pair<std::uint32_t, std::uint32_t>> edges;
};

}  // namespace riffle::semantics
