#pragma once

#include <cstddef>
#include <map>
#include <set>

#include "interleave/findings.hpp"

namespace riffle::search {

inline constexpr std::size_t kMaxStatesToCount = 10'000;
inline constexpr std::size_t kWholeSteps = 4'096;

using HandlerPair = std::pair<int, int>;  // the lower first

/// How far a scan has got with its pairs of calls. It outlasts a Restart: a pair that was done had contradicted no
/// guess.
struct SweptPairs {
  std::set<HandlerPair> finished;
  std::map<HandlerPair, std::size_t> sampled;  // those that outgrew their share, and after how many first calls
  Exploration counts;                          // of those that are finished
};

struct GraphOptions {
  std::size_t jobs = 1;
  /// Whether to leave out states that can decide nothing new.
  bool reduces = true;
  /// A small search is left whole, so that its interleavings can be counted.
  std::size_t whole_up_to = kMaxStatesToCount;
  bool counts_interleavings = true;
  /// How many steps of one write are memoized whole, and a quarter as many answers of one predicate. See
  /// split_steps.hpp and diagram.hpp.
  std::size_t whole_steps = kWholeSteps;
  SweptPairs* swept = nullptr;  // if the caller keeps what was observed in them
};

}  // namespace riffle::search
