#include "interleave/search/ownership.hpp"

#include <algorithm>

namespace riffle::search {

using semantics::SlotId;
using semantics::ThreadSet;
using Leaf = PackedSpace::Leaf;
using Kind = semantics::SlotKey::Kind;

namespace {

/// Calls `visit(slot, writes)`.
template <class Visit>
void for_each_use(const Leaf& leaf, Visit visit) {
  for (const SlotId slot : leaf.read) visit(slot, false);
  for (const semantics::Access& access : leaf.accesses) visit(access.slot, access.writes);
  for (const semantics::Move& move : leaf.moves) {
    for (const auto& [slot, content] : move.writes) visit(slot, true);
  }
}

bool ordinary(const Leaf& leaf) {
  return leaf.status == Leaf::Status::Ready && !leaf.eventful && !leaf.truncated && leaf.mid_update == 0 &&
         std::ranges::none_of(leaf.moves, [](const semantics::Move& move) { return move.halts || move.spurious; });
}

}  // namespace

// `step` predicates run inside the step that writes, and `at_end` ones when nothing is left to put in order.
bool Ownership::observed(SlotId id) const {
  const semantics::Slot& slot = semantics_.slots()[id];
  if (slot.key.kind == Kind::Live || slot.key.kind == Kind::Doubt || slot.key.kind == Kind::Anchor) return true;
  return std::ranges::any_of(slot.instances, [&](int instance) {
    return std::ranges::any_of(semantics_.model().spec.properties, [&](const spec::Property& property) {
      return property.kind != spec::Property::Kind::Step && property.kind != spec::Property::Kind::AtEnd &&
             std::ranges::count(property.cells, semantics_.cells().instances()[instance].cell) != 0;
    });
  });
}

bool Ownership::independent(const Leaf& leaf) const {
  bool alone = true;
  for_each_use(leaf, [&](SlotId slot, bool writes) {
    const ThreadSet rivals = (writes ? uses_[slot].touchers : uses_[slot].writers) & ~semantics::bit(leaf.thread);
    alone = alone && rivals == 0 && !(writes && observed(slot));
  });
  return alone;
}

bool Ownership::admit(Leaf& leaf, ThreadSet actors) {
  uses_.resize(semantics_.slots().size());
  bool sound = true;
  for_each_use(leaf, [&](SlotId slot, bool writes) {
    Use& use = uses_[slot];
    if (((writes ? use.writers : use.touchers) & actors) == actors) return;
    use.touchers |= actors;
    use.writers |= writes ? actors : 0;
    std::erase_if(use.solo_leaves, [&](Leaf* other) {
      other->solo = other->solo && independent(*other);
      if (!other->solo && std::exchange(other->relied_on, false)) sound = false;
      return !other->solo;
    });
  });
  leaf.solo = ordinary(leaf) && independent(leaf);
  if (leaf.solo) for_each_use(leaf, [&](SlotId slot, bool) { uses_[slot].solo_leaves.push_back(&leaf); });
  return sound;
}

}  // namespace riffle::search
