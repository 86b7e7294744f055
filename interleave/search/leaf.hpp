// A thread's outlook as the graph search remembers it.
#pragma once

#include <compare>
#include <cstdint>

#include "interleave/semantics/outlook.hpp"

namespace riffle::search {

/// The slots that a step depends on or changes, hashed to bits. Two steps whose footprints do not meet commute.
struct Footprint {
  std::uint64_t touches = 0;
  std::uint64_t writes = 0;

  bool meets(const Footprint& other) const { return ((writes & other.touches) | (touches & other.writes)) != 0; }
  auto operator<=>(const Footprint&) const = default;
};

/// All that the hot loop needs of a leaf but the values that it writes. The many leaves of one operation share a few
/// shapes, which therefore stay in the cache.
struct alignas(64) Shape {
  enum Flag : std::uint8_t {
    /// It changes something, or leads to a record with a higher number. Of the states that threads at rest go round in,
    /// one has no such step: the one with the highest numbers.
    kOnward = 1,
    kEventful = 2,  // with an event that is still looked for
    kTruncated = 4,
    kWaits = 8,
    kProgress = 16,
  };

  Footprint footprint;
  std::uint64_t does = 0;
  std::uint64_t fears = 0;
  semantics::ThreadSet waits_for = 0;
  std::uint32_t successors = 0;
  std::uint32_t transitions = 0;
  std::uint8_t thread = 0;
  std::uint8_t flags = 0;
  semantics::Outlook::Status status = semantics::Outlook::Status::Absent;
  bool solo = false;             // no other thread need move before it
  bool starts = false;           // it is a handler's first step
  bool may_be_spurious = false;  // of a ready thread, a move other than the first
  bool changes_cells = false;    // or whether they are judged
  bool redirects_waits = false;  // it can make others wait for a third thread
  semantics::PropertySet mid_update = 0;

  bool runs_on() const { return solo && successors == 1; }
  auto operator<=>(const Shape&) const = default;
};

using LeafId = std::int32_t;
using ShapeId = std::uint32_t;

struct Leaf : semantics::Outlook {
  LeafId id = 0;
  semantics::ThreadId thread = 0;
  semantics::Content record = 0;
};

}  // namespace riffle::search
