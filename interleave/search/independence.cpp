#include "interleave/search/independence.hpp"

#include <algorithm>

namespace riffle::search {

using semantics::bit;
using semantics::Content;
using semantics::Hold;
using semantics::SlotId;
using semantics::ThreadSet;
using Kind = semantics::SlotKey::Kind;

namespace {

constexpr std::size_t kMaxRecordsToFollow = 200;

/// Each slot that a step touches, and whether it writes there.
std::map<SlotId, bool> touched(const Leaf& leaf, std::span<const SlotId> read, semantics::Semantics& semantics) {
  std::map<SlotId, bool> slots;
  for (const SlotId slot : read) slots[slot] = false;
  for (const semantics::Move& move : leaf.moves) {
    for (const auto& [slot, content] : move.writes) slots[slot] = true;
  }
  for (const semantics::Access& access : leaf.accesses) {
    slots[access.slot] |= access.writes;
    for (const int index : semantics.slots()[access.slot].instances) {
      const semantics::Instance& instance = semantics.cells().instances()[index];
      for (const SlotId part : instance.slots) slots[part] |= access.writes;
      if (instance.presence) slots[*instance.presence] |= access.writes;
    }
  }
  // A record is its thread's own. Whose reads are fresh depends on order only where the cell's value does.
  std::erase_if(slots, [&](const auto& entry) {
    const Kind kind = semantics.slots()[entry.first].key.kind;
    return kind == Kind::Thread || kind == Kind::Fresh;
  });
  return slots;
}

template <class Manner>
bool conflict(const Manner& one, const Manner& other) {
  const auto exclude = [](const Hold& a, const Hold& b) { return a.lock == b.lock && !(a.shared && b.shared); };
  return (one.first || other.first) &&
         std::ranges::find_first_of(one.second, other.second, exclude) == one.second.end();
}

}  // namespace

// `step` predicates run inside the step that writes, and `at_end` ones when nothing is left to put in order.
bool Independence::seen_by_a_property(SlotId id, semantics::PropertySet unjudged) const {
  using Property = spec::Property;
  const semantics::Slot& slot = semantics_.slots()[id];
  if (slot.key.kind == Kind::Live || slot.key.kind == Kind::Doubt || slot.key.kind == Kind::Anchor) return true;
  for (const int instance : slot.instances) {
    for (int index = 0; const Property& property : semantics_.model().spec.properties) {
      const bool watches = property.kind == Property::Kind::Invariant || property.kind == Property::Kind::Reachable ||
                           property.kind == Property::Kind::Terminal;
      if ((unjudged & bit(index++)) == 0 && watches &&
          std::ranges::count(property.cells, semantics_.cells().instances()[instance].cell) != 0)
        return true;
    }
  }
  return false;
}

bool Independence::ordinary(const Leaf& leaf) const {
  const auto spawns = [&](const auto& write) {
    const semantics::SlotKey& key = semantics_.slots()[write.first].key;
    return key.kind == Kind::Thread && key.first != leaf.thread;
  };
  return leaf.status == Leaf::Status::Ready && !leaf.truncated &&
         std::ranges::none_of(leaf.moves, [&](const semantics::Move& move) {
           return move.halts || move.spurious || !move.events.empty() || std::ranges::any_of(move.writes, spawns);
         });
}

// A loop of solo steps could keep the other threads waiting for ever.
bool Independence::extends_no_loop(const Leaf& leaf) {
  const SlotId own = semantics_.slots().of(Kind::Thread, leaf.thread);
  std::vector<Content> reached;
  for (const semantics::Move& move : leaf.moves)
    reached.push_back(std::ranges::find(move.writes, own, &semantics::Assignments::value_type::first)->second);
  solo_steps_.resize(std::max<std::size_t>({solo_steps_.size(), leaf.record + 1, std::ranges::max(reached) + 1}));
  std::erase_if(reached, [&](Content next) { return std::ranges::count(solo_steps_[leaf.record], next) != 0; });
  const std::size_t direct = reached.size();
  for (std::size_t next = 0; next < reached.size(); ++next) {
    if (reached[next] == leaf.record || reached.size() > direct + kMaxRecordsToFollow) return false;
    for (const Content later : solo_steps_[reached[next]]) {
      if (std::ranges::count(reached, later) == 0) reached.push_back(later);
    }
  }
  std::ranges::copy(std::span(reached).first(direct), std::back_inserter(solo_steps_[leaf.record]));
  return true;
}

void Independence::mark(LeafId leaf, bool solo) {
  Shape shape = space_.shape(leaf);
  if (std::exchange(shape.solo, solo) != solo) solo ? ++solo_leaves_ : --solo_leaves_;
  space_.reshape(leaf, shape);
}

bool Independence::note(SlotId slot, const Manner& manner, ThreadSet actors) {
  ThreadSet& known = uses_[slot].actors[manner];
  if ((known & actors) == actors) return true;
  known |= actors;
  const std::size_t before = solo_leaves_;
  for (auto& [use, leaves] : uses_[slot].solo_leaves) {
    if ((actors & ~bit(use.second)) == 0 || !conflict(use.first, manner)) continue;
    for (const LeafId leaf : std::exchange(leaves, {})) mark(leaf, false);
  }
  return solo_leaves_ == before;
}

bool Independence::admit(const Leaf& leaf, std::span<const SlotId> read, ThreadSet actors) {
  const semantics::Record& record = semantics_.record(leaf.record);
  const std::vector<Hold> held = semantics_.held(record);
  const std::optional<Hold> awaited = semantics_.awaited(record);
  const std::map<SlotId, bool> slots = touched(leaf, read, semantics_);
  uses_.resize(semantics_.slots().size());
  bool sound = true;
  bool alone = ordinary(leaf);
  for (const auto& [slot, writes] : slots) {
    const Manner manner{writes, held};
    // Taking a lock cannot come before the steps of whoever holds it, whether it is free now or not.
    sound = note(slot, awaited && awaited->lock == slot ? Manner{true, {*awaited}} : manner, actors) && sound;
    alone = alone && !(writes && seen_by_a_property(slot, leaf.mid_update)) &&
            std::ranges::none_of(uses_[slot].actors, [&](const auto& use) {
              return (use.second & ~bit(leaf.thread)) != 0 && conflict(use.first, manner);
            });
  }
  if (!alone || !extends_no_loop(leaf)) return sound;
  mark(leaf.id, true);
  for (const auto& [slot, writes] : slots) uses_[slot].solo_leaves[{{writes, held}, leaf.thread}].push_back(leaf.id);
  return sound;
}

}  // namespace riffle::search
