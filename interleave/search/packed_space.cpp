#include "interleave/search/packed_space.hpp"

#include <algorithm>

namespace riffle::search {

using semantics::SlotId;

namespace {

using Kind = semantics::SlotKey::Kind;

constexpr std::uint64_t kAllSlots = ~std::uint64_t{0};
constexpr int kSpawnBit = 63;
constexpr std::size_t kMaxUsualDepth = 2;

std::vector<std::vector<SlotId>> record_slots(semantics::Slots& slots,
                                              std::span<const std::vector<semantics::ThreadId>> groups) {
  std::vector<std::vector<SlotId>> all;
  for (const auto& group : groups) {
    all.emplace_back();
    for (const semantics::ThreadId thread : group)
      all.back().push_back(slots.of(semantics::SlotKey::Kind::Thread, thread));
  }
  return all;
}

}  // namespace

semantics::Content PackedSpace::View::get(SlotId slot) {
  if (slot >= seen_.size()) seen_.resize(2 * slot + 64);
  if (!seen_[slot]) read.push_back(slot);
  seen_[slot] = true;
  return layout_.content(slot, state_);
}

PackedSpace::PackedSpace(semantics::Semantics& semantics, const semantics::Assignments& first,
                         std::span<const std::vector<semantics::ThreadId>> like_threads, Budget& budget)
    : semantics_(semantics),
      budget_(budget),
      layout_(semantics.slots(), first, record_slots(semantics.slots(), like_threads)),
      trees_(layout_),
      threads_(spec::kMaxThreads),
      properties_(spec::kMaxProperties),
      patches_(2 * words()),
      most_successors_(spec::kMaxThreads) {
  Leaf& beginning = leaves_.emplace_back();
  beginning.footprint = {kAllSlots, kAllSlots};
  beginning.changes_cells = true;
  numbered_.push_back(&beginning);
}

std::uint64_t PackedSpace::footprint_of(SlotId slot) {
  if (semantics_.slots()[slot].key.kind == Kind::Thread) return 0;
  footprints_.resize(semantics_.slots().size());
  if (footprints_[slot] == 0) footprints_[slot] = semantics::bit(slots_with_footprints_++ % kSpawnBit);
  return footprints_[slot];
}

void PackedSpace::describe(Leaf& leaf, std::span<const SlotId> read) {
  leaf.number = static_cast<std::uint32_t>(numbered_.size());
  leaf.transitions = static_cast<std::uint32_t>(leaf.moves.size());
  leaf.flags = (leaf.progress ? Leaf::kProgress : 0) | (leaf.eventful || leaf.truncated ? Leaf::kAlert : 0) |
               (leaf.waits_for != 0 ? Leaf::kWaits : 0);
  leaf.ready = leaf.status == Leaf::Status::Ready;
  leaf.starts = semantics_.record(leaf.record).phase == semantics::Record::Phase::Waiting;
  leaf.changes_cells = leaf.mid_update != 0;
  for (const semantics::Move& move : leaf.moves) {
    leaf.successors += move.halts ? 0 : 1;
    leaf.may_be_spurious |= move.spurious;
    for (const auto& [id, content] : move.writes) {
      const semantics::Slot& slot = semantics_.slots()[id];
      const bool spawns = slot.key.kind == Kind::Thread && slot.key.first != leaf.thread;
      leaf.footprint.writes |= spawns ? kAllSlots : footprint_of(id);
      leaf.changes_cells |= !slot.instances.empty() || slot.key.kind == Kind::Live;
    }
  }
  // Every step touches something, so that none commutes with the spawn of its own thread.
  leaf.footprint.touches = leaf.footprint.writes | semantics::bit(kSpawnBit);
  for (const SlotId slot : read) leaf.footprint.touches |= footprint_of(slot);
}

void PackedSpace::compile(Leaf& leaf) {
  leaf.patches = leaf.successors == 0 ? 0 : static_cast<std::uint32_t>(patches_.size());
  for (const semantics::Move& move : leaf.moves) {
    if (move.halts) continue;
    const std::size_t first = patches_.size();
    if (first + 2 * words() > std::numeric_limits<std::uint32_t>::max()) throw OutOfBudget(Bound::Memory);
    for (std::size_t word = 0; word < words(); ++word) patches_.insert(patches_.end(), {~Word{0}, 0});
    for (const auto& [slot, content] : move.writes) {
      const Word code = layout_.code(slot, content);
      const BitField field = layout_.field(slot);
      patches_[first + std::size_t{2} * field.word] &= ~(Word{field.mask} << field.shift);
      patches_[first + std::size_t{2} * field.word + 1] |= code << field.shift;
    }
  }
}

const Leaf* PackedSpace::look(const Word* state, semantics::ThreadId thread) {
  if (const Leaf* leaf = known(state, thread)) return leaf;
  budget_.check();
  View view(layout_, state);
  Leaf& leaf = leaves_.emplace_back(Leaf{{}, semantics_.look(thread, view)});
  leaf.record = view.get(semantics_.slots().of(Kind::Thread, thread));
  leaf.thread = static_cast<std::uint8_t>(thread);
  describe(leaf, view.read);
  numbered_.push_back(&leaf);
  usual_depth_ = std::max(usual_depth_, static_cast<int>(std::min(view.read.size(), kMaxUsualDepth)));
  if (std::uint32_t& most = most_successors_[thread]; leaf.successors > most)
    fanout_ += leaf.successors - std::exchange(most, leaf.successors);
  trees_.remember(threads_[thread], view.read, state, reinterpret_cast<DecisionTrees::Branch>(&leaf));
  compile(leaf);
  if (on_leaf) on_leaf(leaf, view.read);
  return &leaf;
}

bool PackedSpace::any(const Word* state, int property, bool answer) {
  if (const DecisionTrees::Branch found = trees_.find(properties_[property], state)) return found == kYes;
  budget_.check();
  View view(layout_, state);
  const bool found = semantics_.cells().any(property, view, answer);
  trees_.remember(properties_[property], view.read, state, found ? kYes : kNo);
  ++answers_;
  return found;
}

PackedSpace::State PackedSpace::pack(const semantics::Assignments& assignments) {
  State state(words());
  for (SlotId slot = 0; slot < semantics_.slots().size(); ++slot) {
    const auto given = std::ranges::lower_bound(assignments, slot, {}, &semantics::Assignments::value_type::first);
    const bool assigned = given != assignments.end() && given->first == slot;
    const Word code = layout_.code(slot, assigned ? given->second : semantics_.slots()[slot].initial);
    state[layout_.field(slot).word] |= code << layout_.field(slot).shift;
  }
  if (layout_.outgrown()) throw Outgrown{};
  return state;
}

PackedSpace::State PackedSpace::after(State state, const semantics::Outlook& outlook, std::size_t move) const {
  if (layout_.outgrown()) throw Outgrown{};
  const auto halting = std::ranges::count_if(std::span(outlook.moves).first(move), &semantics::Move::halts);
  apply(words(), state.data(), static_cast<const Leaf&>(outlook), move - halting, state.data());
  return state;
}

void PackedSpace::widen(StateTable& table) {
  const std::vector<std::pair<BitField, BitField>> moves = layout_.widen();
  table.repack(words(), [&](const Word* from, Word* to) {
    std::fill_n(to, words(), 0);
    for (const auto& [narrow, wide] : moves) to[wide.word] |= Word{narrow.of(from)} << wide.shift;
  });
  trees_.refresh();
  patches_.assign(2 * words(), 0);
  for (Leaf& leaf : leaves_) compile(leaf);
}

}  // namespace riffle::search
