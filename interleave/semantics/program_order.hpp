// The operations that each thread was seen to perform, and which follows which: the input of the
// weak-memory check.
#pragma once

#include <set>
#include <vector>

#include "interleave/model/interner.hpp"
#include "interleave/semantics/outlook.hpp"

namespace riffle::semantics {

struct MemoryEvent {
  ThreadId thread = 0;
  machine::Operation::Kind kind = machine::Operation::Kind::End;  // End: the thread's start or end
  model::SiteId site = 0;
  model::SiteId at = 0;
  Address address;
  model::Order order = model::Order::Plain;
  std::vector<SlotId> locks;

  auto operator<=>(const MemoryEvent&) const = default;
};

struct ProgramOrder {
  model::Interner<MemoryEvent> events;
  std::set<std::pair<std::uint32_t, std::uint32_t>> edges;
  std::set<std::pair<std::uint32_t, ThreadId>> spawns;
  std::set<std::pair<std::uint32_t, ThreadId>> joins;
  std::set<std::uint32_t> firsts;
};

}  // namespace riffle::semantics
