#include "interleave/search/packed_space.hpp"

#include <algorithm>

namespace riffle::search {

using semantics::SlotId;

namespace {

using Kind = semantics::SlotKey::Kind;

constexpr std::uint64_t kAllSlots = ~std::uint64_t{0};
constexpr int kSpawnBit = 63;
constexpr std::size_t kStepsPerAnswer = 4;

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

PackedSpace::PackedSpace(semantics::Semantics& semantics, const semantics::Assignments& first,
                         std::span<const std::vector<semantics::ThreadId>> symmetric_threads, Budget& budget,
                         std::size_t whole_steps)
    : semantics_(semantics),
      budget_(budget),
      layout_(semantics.slots(), first, record_slots(semantics.slots(), symmetric_threads)),
      trees_(layout_),
      threads_(spec::kMaxThreads),
      split_steps_(semantics, layout_, trees_, whole_steps),
      answers_(layout_, trees_, whole_steps / kStepsPerAnswer),
      most_successors_(spec::kMaxThreads) {
  compile(memos_.emplace_back(),
          intern({.footprint = {kAllSlots, kAllSlots}, .changes_cells = true, .redirects_waits = true}, {}));
}

ShapeId PackedSpace::intern(const Shape& shape, OperationKey operation) {
  const auto [id, added] =
      shape_ids_.insert(model::hash_of(shape.footprint, shape.thread, shape.flags, shape.ample, shape.waits_for,
                                       shape.successors, operation.site, operation.at),
                        [&](ShapeId other) { return shapes_[other] == shape && operations_[other] == operation; });
  if (added) {
    shapes_.push_back(shape);
    operations_.push_back(operation);
  }
  return id;
}

void PackedSpace::reshape(MemoId memo, const Shape& shape) {
  Word& head = rows_[memo * (1 + 2 * words())];
  head = head >> 32 << 32 | intern(shape, operations_[static_cast<ShapeId>(head)]);
}

bool is_own_record(const semantics::Semantics& semantics, const semantics::SlotKey& key) {
  // In a serial run, whether a call may start depends on the records of the others.
  if (key.kind != Kind::Thread || semantics.rules().serial) return false;
  const semantics::ThreadId parent =
      key.first < semantics.threads() ? semantics.identity(static_cast<semantics::ThreadId>(key.first)).parent : -1;
  return parent < 0 || semantics.identity(parent).handler != semantics.model().constructors;
}

std::uint64_t PackedSpace::footprint_of(SlotId slot) {
  if (is_own_record(semantics_, semantics_.slots()[slot].key)) return 0;
  footprints_.resize(semantics_.slots().size());
  if (footprints_[slot] == 0) footprints_[slot] = semantics::bit(slots_with_footprints_++ % kSpawnBit);
  return footprints_[slot];
}

semantics::Content PackedSpace::continuation(semantics::Content record) {
  if (record >= continuations_.size()) continuations_.resize(2 * record + 1);
  if (continuations_[record] == 0) continuations_[record] = semantics_.continuation(record);
  return continuations_[record];
}

// Any order would be right. With this one, a request goes onward to its end, so only states with an idle worker are
// tested for quiescence.
std::uint32_t PackedSpace::rank_of(semantics::Content record) {
  constexpr std::uint32_t kIdle = 1U << 31;
  return continuation(record) | (semantics_.record(record).phase == semantics::Record::Phase::Waiting ? kIdle : 0);
}

Shape PackedSpace::shape_of(const MemoEntry& memo, std::span<const SlotId> read) {
  Shape shape{.access_mask = memo.access_mask,
              .conflict_mask = memo.conflict_mask,
              .waits_for = FewThreads(memo.waits_for),
              .transitions = static_cast<std::uint32_t>(memo.moves.size()),
              .thread = static_cast<std::uint8_t>(memo.thread),
              .status = memo.status,
              .starts = semantics_.record(memo.record).phase == semantics::Record::Phase::Waiting,
              .changes_cells = memo.mid_update != 0,
              .mid_update = memo.mid_update};
  shape.flags = (memo.progress ? Shape::kProgress | Shape::kOnward : 0) | (memo.eventful ? Shape::kEventful : 0) |
                (memo.truncated ? Shape::kTruncated : 0) | (memo.held_back ? Shape::kHeldBack : 0) |
                (!memo.waits_for.empty() ? Shape::kWaits : 0);
  for (const semantics::Move& move : memo.moves) {
    shape.successors += move.halts ? 0 : 1;
    shape.may_be_spurious |= move.spurious;
    for (const auto& [id, content] : move.writes) {
      const semantics::Slot& slot = semantics_.slots()[id];
      const bool spawns = slot.key.kind == Kind::Thread && slot.key.first != memo.thread;
      if (slot.key.kind == Kind::Thread && rank_of(content) > rank_of(memo.record) && !move.spurious)
        shape.flags |= Shape::kOnward;
      shape.footprint.writes |= spawns ? kAllSlots : footprint_of(id);
      shape.redirects_waits |=
          slot.key.kind == Kind::Strand || slot.key.kind == Kind::StrandQueue || slot.key.kind == Kind::ThreadStatus;
      shape.changes_cells |= !slot.instances.empty() || slot.key.kind == Kind::Published;
    }
  }
  // Every step touches something, so that none commutes with the spawn of its own thread.
  shape.footprint.touches = shape.footprint.writes | semantics::bit(kSpawnBit);
  for (const SlotId slot : read) shape.footprint.touches |= footprint_of(slot);
  return shape;
}

void PackedSpace::compile(const MemoEntry& memo, ShapeId shape) {
  rows_.push_back(Word{further_.size() / (2 * words())} << 32 | shape);
  std::vector<Word>* patches = &rows_;
  for (const semantics::Move& move : memo.moves) {
    if (move.halts) continue;
    const std::size_t first = patches->size();
    for (std::size_t word = 0; word < words(); ++word) patches->insert(patches->end(), {~Word{0}, 0});
    for (const auto& [slot, content] : move.writes) {
      const Word code = layout_.code(slot, content);
      const BitField field = layout_.field(slot);
      (*patches)[first + std::size_t{2} * field.word] &= ~field.bits();
      (*patches)[first + std::size_t{2} * field.word + 1] |= code << field.shift;
    }
    patches = &further_;
  }
  for (std::size_t word = 0; patches == &rows_ && word < words(); ++word) rows_.insert(rows_.end(), {~Word{0}, 0});
}

const MemoEntry* PackedSpace::moves_of(const Word* state, semantics::ThreadId thread) {
  if (const MemoId id = known(state, thread, words())) return &memos_[id];
  budget_.check();
  const SlotId own = semantics_.slots().of(Kind::Thread, thread);
  const semantics::Content record = layout_.content(own, state);
  DecisionTrees::Branch* const rest = split_steps_.split(state, thread, record, continuation(record));
  if (const MemoId id = rest ? trees_.find(*rest, state, words()) : 0) return &memos_[id];
  View view(layout_, state);
  MemoEntry& memo = memos_.emplace_back(
      MemoEntry{semantics_.moves_of(thread, view), static_cast<MemoId>(memos_.size()), thread, record});
  ranks_.push_back(rank_of(record));
  Shape shape = shape_of(memo, view.read());
  // A split step is also taken from other records, which it does change.
  if (!rest && memo.moves.size() == 1 && memo.moves[0].writes == semantics::Assignments{{own, record}})
    shape.flags |= Shape::kStutters;
  if (std::uint32_t& most = most_successors_[thread]; shape.successors > most)
    fanout_ += shape.successors - std::exchange(most, shape.successors);
  trees_.remember(rest ? *rest : threads_[thread], rest ? view.read_after_operation() : view.read(), state, memo.id);
  compile(memo, intern(shape, semantics_.operation_of(thread, semantics_.record(memo.record), memo)));
  if (on_memo) on_memo(memo, view.read());
  return &memo;
}

bool PackedSpace::any(const Word* state, int property, bool answer) {
  if (const Answers::Said said = answers_.find(property, state)) return said == Answers::kYes;
  budget_.check();
  if (Diagram* diagram = answers_.diagram(property)) {
    Diagram::Builder builder(*diagram, state);
    if (const std::optional<bool> found = semantics_.cells().any_in_stages(property, builder, answer)) {
      builder.finish(*found ? Answers::kYes : Answers::kNo);
      return *found;
    }
  }
  View view(layout_, state);
  const bool found = semantics_.cells().any(property, view, answer).has_value();
  answers_.remember(property, view.read(), state, found ? Answers::kYes : Answers::kNo);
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
  if (layout_.overflowed()) throw LayoutOverflow{};
  return state;
}

PackedSpace::State PackedSpace::after(State state, const semantics::ThreadMoves& thread_moves, std::size_t move) const {
  if (layout_.overflowed()) throw LayoutOverflow{};
  const auto halting = std::ranges::count_if(std::span(thread_moves.moves).first(move), &semantics::Move::halts);
  steps(words()).apply(state.data(), static_cast<const MemoEntry&>(thread_moves).id, move - halting, state.data());
  return state;
}

void PackedSpace::grow_layout(StateTable& table) {
  const std::vector<Word> narrow_rows = std::exchange(rows_, {});
  const Steps<std::size_t> before{words(), narrow_rows.data(), nullptr, nullptr};
  const std::vector<std::pair<BitField, BitField>> moves = layout_.grow_layout();
  const auto convert = [&](const Word* from, Word* to) {
    std::fill_n(to, words(), 0);
    for (const auto& [narrow, wide] : moves) to[wide.word] |= Word{narrow.of(from)} << wide.shift;
  };
  table.repack(words(), convert);
  answers_.repack(convert);
  trees_.refresh();
  split_steps_.refresh();
  further_.clear();
  for (const MemoEntry& memo : memos_) compile(memo, before.shape_id(memo.id));
}

}  // namespace riffle::search
