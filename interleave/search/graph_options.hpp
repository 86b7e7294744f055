#pragma once

#include <cstddef>

namespace riffle::search {

inline constexpr std::size_t kMaxStatesToCount = 10'000;

struct GraphOptions {
  std::size_t jobs = 1;
  /// Whether to leave out states that can decide nothing new.
  bool reduces = true;
  /// A small search is left whole, so that its interleavings can be counted.
  std::size_t whole_up_to = kMaxStatesToCount;
  bool counts_interleavings = true;
};

}  // namespace riffle::search
