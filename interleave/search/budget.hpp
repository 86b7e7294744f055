#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <exception>
#include <functional>
#include <limits>

#include "interleave/findings.hpp"

namespace riffle::search {

struct OutOfBudget : std::exception {
  explicit OutOfBudget(Bound which) : bound(which) {}
  Bound bound;
};

std::uint64_t resident_bytes();

struct Budget {
  using Clock = std::chrono::steady_clock;

  std::uint64_t max_states = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t max_bytes = std::numeric_limits<std::uint64_t>::max();
  Clock::time_point deadline = Clock::time_point::max();
  const std::atomic<bool>* interrupted = nullptr;
  /// Called some 100 times a second.
  std::function<void()> tick;

  /// Throws OutOfBudget. Cheap enough to call every few microseconds.
  void check();
  /// `check` without `tick`, for the middle of a move.
  std::function<void()> guard() const;
  /// Whether the process can grow by this much.
  bool allows(std::uint64_t bytes) const;
  /// Throws OutOfBudget unless it can.
  void reserve(std::uint64_t bytes) const;

  Clock::time_point next_tick;
};

}  // namespace riffle::search
