#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <exception>
#include <limits>

#include "interleave/findings.hpp"

namespace riffle::search {

inline constexpr std::size_t kMaxStatesToCount = 10'000;

struct OutOfBudget : std::exception {
  explicit OutOfBudget(Bound which) : bound(which) {}
  Bound bound;
};

struct Budget {
  using Clock = std::chrono::steady_clock;

  std::uint64_t max_states = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t max_bytes = std::numeric_limits<std::uint64_t>::max();
  Clock::time_point deadline = Clock::time_point::max();
  const std::atomic<bool>* interrupted = nullptr;

  /// Throws OutOfBudget. Cheap enough to call every few microseconds.
  void check();
  /// Throws OutOfBudget unless the process can grow by this much.
  void reserve(std::uint64_t bytes) const;

  Clock::time_point next_memory_check;
};

}  // namespace riffle::search
