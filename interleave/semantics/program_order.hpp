// The operations that each thread was seen to perform, and which follows which: the input of the
// weak-memory check.
#pragma once

#include <vector>

#include "interleave/model/interner.hpp"
#include "interleave/semantics/thread_moves.hpp"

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
    Point,  // no event, but a place in the thread's code where its paths fork and join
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
  std::int64_t value = kOtherValue;  // that an atomic read or update saw, or a store wrote
  std::vector<SlotId> locks;
  std::vector<SlotId> shared;  // those of them that others may hold too
  bool shares_lock = false;    // of a Lock or an Unlock: it is a reader's
  bool moves_data = true;      // false for an access whose value no card needs
  int next = 0;                // of a Point: tells apart the kinds of operation that can follow at one site

  bool accesses_memory() const {
    return role == Role::Read || role == Role::Store || role == Role::Update || role == Role::Publish;
  }
  bool synchronizes() const { return !accesses_memory() && role != Role::Fence && role != Role::Point; }
  std::uint64_t hash() const { return model::hash_of(thread, role, site, at, address, value, locks, next); }
  auto operator<=>(const MemoryEvent&) const = default;
};

struct ProgramOrder {
  model::Interner<MemoryEvent> events;
  model::Interner<std::pair<std::uint32_t, std::uint32_t>> edges;
};

}  // namespace riffle::semantics
