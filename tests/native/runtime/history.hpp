// What each fiber has accessed and freed, and how much of that happens before each other fiber's next step. Memory
// errors and data races are read off this. It is part of the state, and empty unless a scenario calls `check_memory`.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "fiber.hpp"

namespace native {

/// `Vacate` ends the life of a part of a block, and `Free` that of a whole one.
enum class Access : std::uint16_t { Read, Atomic, Write, Vacate, Free };

struct Event {
  std::uint32_t offset;
  std::uint16_t size;
  Access access;

  bool operator==(const Event&) const = default;
};

/// A vector clock: for each fiber, a number of its first events.
using Clock = std::array<std::uint8_t, kMaxFibers>;

struct Timeline {
  /// Its own entry is the number of events.
  Clock known;
  Clock at_release_fence;
  Clock for_acquire_fence;
  /// How many of the events another fiber may come to know of.
  std::uint32_t published;
  std::array<Event, 255> events;
};

struct History {
  bool is_kept;
  /// What an acquire learns from each lock or atomic.
  std::array<Clock, 48> released;
  std::array<Timeline, kMaxFibers> timelines;
};

extern History history;

/// Tells whether it races, or ends the run with a memory error. Keeps only deaths and steps: nothing else can race.
bool check_access(const volatile void* address, std::size_t size, Access access, bool is_step);

void order_spawn(int child);
void order_join(int child);
void acquire_from(const volatile void* object);
void release_to(const volatile void* object);

// `order` is one of the __ATOMIC_ constants.
void order_load(const volatile void* atomic, int order);
/// Only a read-modify-write continues a release sequence.
void order_store(const volatile void* atomic, int order, bool is_update);
void order_fence(int order);

}  // namespace native
