// A thread's moves as the graph search memoizes them.
#pragma once

#include <compare>
#include <cstdint>

#include "interleave/semantics/thread_moves.hpp"

namespace riffle::search {

/// The slots that a step depends on or changes, hashed to bits. Two steps whose footprints do not meet commute.
struct Footprint {
  std::uint64_t touches = 0;
  std::uint64_t writes = 0;

  bool meets(const Footprint& other) const { return ((writes & other.touches) | (touches & other.writes)) != 0; }
  auto operator<=>(const Footprint&) const = default;
};

/// All that the hot loop needs of a MemoEntry but the values that it writes. The many entries of one operation share a
/// few shapes, which therefore stay in the cache.
struct alignas(64) Shape {
  enum Flag : std::uint8_t {
    /// It makes progress, or leads to a record of a higher rank. Every cycle of quiescent states has a state with no
    /// such step, the one with the highest ranks, so only those states need the costly test for quiescence.
    kOnward = 1,
    kEventful = 2,  // with an event that is still looked for
    kTruncated = 4,
    kWaits = 8,  // for particular threads
    kProgress = 16,
    kHeldBack = 32,
    kStutters = 64,  // it leaves the state as it is, as a round of a spin loop does
  };

  Footprint footprint;
  std::uint64_t access_mask = 0;
  std::uint64_t conflict_mask = 0;
  FewThreads waits_for;  // the entry itself has the others
  std::uint32_t successors = 0;
  std::uint32_t transitions = 0;
  std::uint8_t thread = 0;
  std::uint8_t flags = 0;
  semantics::ThreadMoves::Status status = semantics::ThreadMoves::Status::Absent;
  bool ample = false;            // see independence.hpp
  bool starts = false;           // it is a handler's first step
  bool may_be_spurious = false;  // some move is a spurious one; of a ready thread, never the first
  bool changes_cells = false;    // their values, or whether they are to be judged
  bool redirects_waits = false;  // it can make others wait for a third thread
  semantics::PropertySet mid_update = 0;

  /// Whether it can be merged with the step before it.
  bool runs_on() const { return (static_cast<int>(ample) & static_cast<int>(successors == 1)) != 0; }
  auto operator<=>(const Shape&) const = default;
};

using MemoId = std::int32_t;
using ShapeId = std::uint32_t;

struct MemoEntry : semantics::ThreadMoves {
  MemoId id = 0;
  semantics::ThreadId thread = 0;
  semantics::Content record = 0;  // the first that it was computed for
};

}  // namespace riffle::search
