#include "interleave/search/independence.hpp"

#include <algorithm>

namespace riffle::search {

using semantics::bit;
using semantics::Content;
using semantics::Hold;
using semantics::SlotId;
using Kind = semantics::SlotKey::Kind;

namespace {

constexpr std::size_t kMaxRecordsToFollow = 200;

/// Each slot that a step touches, and whether it writes there.
std::vector<std::pair<SlotId, bool>> touched(const MemoEntry& memo, std::span<const SlotId> read,
                                             semantics::Semantics& semantics) {
  std::vector<std::pair<SlotId, bool>> slots;
  slots.reserve(2 * read.size() + 4);
  for (const SlotId slot : read) slots.emplace_back(slot, false);
  for (const semantics::Move& move : memo.moves) {
    for (const auto& [slot, content] : move.writes) slots.emplace_back(slot, true);
  }
  for (const semantics::Access& access : memo.accesses) {
    slots.emplace_back(access.slot, access.writes);
    for (const int index : semantics.slots()[access.slot].instances) {
      const semantics::Instance& instance = semantics.cells().instances()[index];
      for (const SlotId part : instance.slots) slots.emplace_back(part, access.writes);
      if (instance.presence) slots.emplace_back(*instance.presence, access.writes);
    }
  }
  std::ranges::sort(
      slots, [](const auto& a, const auto& b) { return std::tie(a.first, b.second) < std::tie(b.first, a.second); });
  slots.erase(std::ranges::unique(slots, {}, &std::pair<SlotId, bool>::first).begin(), slots.end());
  // CurrentReads conflicts only where the cell that it watches does. Every step reads HeldBack, but an ample step that
  // comes before the write leads to a held state that no card can tell from the one without it.
  std::erase_if(slots, [&](const auto& entry) {
    const semantics::SlotKey& key = semantics.slots()[entry.first].key;
    return is_own_record(semantics, key) || key.kind == Kind::CurrentReads ||
           (key.kind == Kind::HeldBack && !entry.second);
  });
  return slots;
}

template <class AccessMode>
bool conflict(const AccessMode& one, const AccessMode& other) {
  const auto exclude = [](const Hold& a, const Hold& b) { return a.lock == b.lock && !(a.shared && b.shared); };
  return (one.first || other.first) &&
         std::ranges::find_first_of(one.second, other.second, exclude) == one.second.end();
}

}  // namespace

// The visibility condition. `step` and `at_end` predicates do not count: the first run inside the step that writes, and
// the second only when no thread has a step left.
bool Independence::seen_by_a_property(SlotId id, semantics::PropertySet unjudged) const {
  using Property = spec::Property;
  const semantics::Slot& slot = semantics_.slots()[id];
  if (slot.key.kind == Kind::Published || slot.key.kind == Kind::Doubt || slot.key.kind == Kind::Anchor) return true;
  if (slot.key.kind == Kind::HeldBack) return true;
  if (slot.key.kind == Kind::Finished && slot.key.first == semantics_.model().constructors) return true;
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

bool Independence::ordinary(const MemoEntry& memo) const {
  const auto spawns = [&](const auto& write) {
    const semantics::SlotKey& key = semantics_.slots()[write.first].key;
    return key.kind == Kind::Thread && key.first != memo.thread;
  };
  return memo.status == MemoEntry::Status::Ready && !memo.truncated &&
         std::ranges::none_of(memo.moves, [&](const semantics::Move& move) {
           return move.halts || move.spurious || !move.events.empty() || std::ranges::any_of(move.writes, spawns);
         });
}

// The cycle proviso: round a cycle of ample steps, the other threads would be ignored for ever.
bool Independence::extends_no_loop(const MemoEntry& memo) {
  const SlotId own = semantics_.slots().of(Kind::Thread, memo.thread);
  const Content from = space_.continuation(memo.record);
  std::vector<Content> reached;
  for (const semantics::Move& move : memo.moves)
    reached.push_back(
        space_.continuation(std::ranges::find(move.writes, own, &semantics::Assignments::value_type::first)->second));
  ample_steps_.resize(std::max<std::size_t>({ample_steps_.size(), from + 1, std::ranges::max(reached) + 1}));
  std::erase_if(reached, [&](Content next) { return std::ranges::count(ample_steps_[from], next) != 0; });
  const std::size_t direct = reached.size();
  for (std::size_t next = 0; next < reached.size(); ++next) {
    if (reached[next] == from || reached.size() > direct + kMaxRecordsToFollow) return false;
    for (const Content later : ample_steps_[reached[next]]) {
      if (std::ranges::count(reached, later) == 0) reached.push_back(later);
    }
  }
  std::ranges::copy(std::span(reached).first(direct), std::back_inserter(ample_steps_[from]));
  return true;
}

void Independence::mark(MemoId memo, bool ample) {
  Shape shape = space_.shape(memo);
  if (std::exchange(shape.ample, ample) != ample) ample ? ++ample_memos_ : --ample_memos_;
  space_.reshape(memo, shape);
}

bool Independence::note(SlotId slot, const AccessMode& mode, ThreadSet actors) {
  ThreadSet& known = uses_[slot].actors[mode];
  if ((known & actors) == actors) return true;
  known |= actors;
  const std::size_t before = ample_memos_;
  for (auto& [use, memos] : uses_[slot].ample_memos) {
    if (!actors.meets(~ThreadSet::of(use.second)) || !conflict(use.first, mode)) continue;
    for (const MemoId memo : std::exchange(memos, {})) mark(memo, false);
  }
  return ample_memos_ == before;
}

bool Independence::admit(const MemoEntry& memo, std::span<const SlotId> read, ThreadSet actors) {
  const semantics::Record& record = semantics_.record(memo.record);
  const std::vector<Hold> held = semantics_.held(record);
  const std::optional<Hold> awaited = semantics_.awaited(record);
  const std::vector<std::pair<SlotId, bool>> slots = touched(memo, read, semantics_);
  uses_.resize(semantics_.slots().size());
  bool sound = true;
  bool alone = ordinary(memo);
  for (const auto& [slot, writes] : slots) {
    const AccessMode mode{writes, held};
    // A thread that waits for a lock cannot act while another holds it, so its step counts as made under that lock.
    sound = note(slot, awaited && awaited->lock == slot ? AccessMode{true, {*awaited}} : mode, actors) && sound;
    alone = alone && !(writes && seen_by_a_property(slot, memo.mid_update)) &&
            std::ranges::none_of(uses_[slot].actors, [&](const auto& use) {
              return use.second.meets(~ThreadSet::of(memo.thread)) && conflict(use.first, mode);
            });
  }
  if (!alone || !extends_no_loop(memo)) return sound;
  mark(memo.id, true);
  for (const auto& [slot, writes] : slots) uses_[slot].ample_memos[{{writes, held}, memo.thread}].push_back(memo.id);
  return sound;
}

}  // namespace riffle::search
