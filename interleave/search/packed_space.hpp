// Packed states with memoized steps. The semantics is a pure function of the slots that it reads, so each
// answer is stored in a decision tree under exactly those, and the hot loop is a few table lookups.
//
// Const members only consult what is known, and any number of threads may call them. The others add to it.
#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "interleave/search/answers.hpp"
#include "interleave/search/graph_options.hpp"
#include "interleave/search/split_steps.hpp"

namespace riffle::search {

/// The memo entries, compiled for states of some width. Valid until the next entry is added.
template <class Width>
struct Steps {
  /// An entry's row holds its shape, and where its further patches are; then its first patch. A patch is, for each word
  /// of a state, what to keep and what to set.
  const Word* row(MemoId memo) const { return rows + memo * (1 + 2 * words); }
  ShapeId shape_id(MemoId memo) const { return static_cast<ShapeId>(*row(memo)); }
  const Shape& shape(MemoId memo) const { return shapes[shape_id(memo)]; }

  /// An entry without successors may be asked for its first, which changes nothing.
  void apply(const Word* state, MemoId memo, std::size_t successor, Word* next) const {
    const Word* patch = successor == 0 ? row(memo) + 1 : further + ((*row(memo) >> 32) + successor - 1) * 2 * words;
    for (std::size_t word = 0; word < words; ++word) next[word] = (state[word] & patch[2 * word]) | patch[2 * word + 1];
  }

  Width words;
  const Word* rows;
  const Word* further;
  const Shape* shapes;
};

/// Whether only its own thread looks at this slot. Set-up looks at the records of the threads that it has started.
bool is_own_record(const semantics::Semantics& semantics, const semantics::SlotKey& key);

class PackedSpace {
 public:
  using State = std::vector<Word>;
  using View = PackedView;
  /// The shape of the step that leads to an initial state: it changes everything. Entry 0, for "not known", has it too.
  static constexpr ShapeId kBeginning = 0;

  PackedSpace(semantics::Semantics& semantics, const semantics::Assignments& first,
              std::span<const std::vector<semantics::ThreadId>> symmetric_threads, Budget& budget,
              std::size_t whole_steps = kWholeSteps);

  /// Told of each new memo entry, and of the slots that it depends on.
  std::function<void(const MemoEntry&, std::span<const semantics::SlotId> read)> on_memo;

  Layout& layout() { return layout_; }
  std::size_t words() const { return layout_.words(); }
  std::size_t learned() const { return memos_.size() + split_steps_.learned() + answers_.size(); }
  /// No state has more successors than this, by the steps that are known.
  std::size_t fanout() const { return fanout_; }
  MemoId memos() const { return static_cast<MemoId>(memos_.size()); }
  const MemoEntry& memo(MemoId id) const { return memos_[id]; }
  /// An entry stands for records that have one continuation. Whatever is kept about a record must go by that.
  semantics::Content continuation(semantics::Content record);
  /// Of the thread before the entry's step. See Shape::kOnward.
  std::uint32_t rank(MemoId id) const { return ranks_[id]; }
  template <class Width>
  Steps<Width> steps(Width width) const {
    return {width, rows_.data(), further_.data(), shapes_.data()};
  }
  Shape shape(MemoId memo) const { return steps(words()).shape(memo); }
  std::size_t shapes() const { return shapes_.size(); }
  /// Entries of different operations have different shapes.
  const OperationKey& operation(ShapeId shape) const { return operations_[shape]; }
  void reshape(MemoId memo, const Shape& shape);

  /// 0 if not known.
  template <class Width>
  MemoId known(const Word* state, semantics::ThreadId thread, Width width) const {
    const MemoId whole = trees_.find(threads_[thread], state, width);
    return whole != 0 ? whole : split_steps_.find(state, thread, width);
  }
  /// For a batch of states. False if any is not known.
  template <class Width>
  bool known(const Word* states, std::size_t count, semantics::ThreadId thread, Width width, MemoId* memos) const {
    return trees_.find_each(threads_[thread], states, count, width, memos) ||
           split_steps_.find_each(states, count, [thread](std::size_t) { return thread; }, width, memos);
  }
  /// The same with a thread for each state, and only for those that have 0 so far.
  template <class Width>
  void known(const Word* states, std::size_t count, const ThreadId* threads, Width width, MemoId* memos) const {
    const auto root_of = [&](std::size_t one) { return threads_[threads[one]]; };
    for (std::size_t one = 0; one < count; ++one) memos[one] |= root_of(one) & -static_cast<MemoId>(memos[one] == 0);
    if (!trees_.walk_each(root_of, states, count, width, memos))
      split_steps_.find_each(states, count, [threads](std::size_t one) { return threads[one]; }, width, memos);
  }
  const Answers& answers() const { return answers_; }

  /// May leave the layout outgrown.
  const MemoEntry* moves_of(const Word* state, semantics::ThreadId thread);
  /// Only to compare: it is as if the slot were as in the first state.
  State without(State state, semantics::SlotId slot) {
    layout_.field(slot).set(state.data(), 0);
    return state;
  }
  /// `answer` must be the same each time that a property is asked about.
  bool any(const Word* state, int property, bool answer);
  /// Throws LayoutOverflow, as does `after`: call `grow_layout` and try again.
  State pack(const semantics::Assignments& assignments);
  void grow_layout(StateTable& table);

  const MemoEntry* moves_of(const State& state, semantics::ThreadId thread) { return moves_of(state.data(), thread); }
  bool any(const State& state, int property, bool answer) { return any(state.data(), property, answer); }
  State after(State state, const semantics::ThreadMoves& thread_moves, std::size_t move) const;
  View view(const State& state) { return {layout_, state.data()}; }

 private:
  Shape shape_of(const MemoEntry& memo, std::span<const semantics::SlotId> read);
  std::uint32_t rank_of(semantics::Content record);
  ShapeId intern(const Shape& shape, OperationKey operation);
  std::uint64_t footprint_of(semantics::SlotId slot);
  void compile(const MemoEntry& memo, ShapeId shape);

  semantics::Semantics& semantics_;
  Budget& budget_;
  Layout layout_;
  DecisionTrees trees_;
  std::vector<DecisionTrees::Branch> threads_;
  SplitSteps split_steps_;
  Answers answers_;
  std::deque<MemoEntry> memos_;
  std::vector<std::uint32_t> ranks_{0};            // of the entries, kept apart for the cache's sake
  std::vector<semantics::Content> continuations_;  // of the records; 0 if not yet asked for
  std::vector<Shape> shapes_;
  std::vector<OperationKey> operations_;  // for each shape
  model::HashIndex shape_ids_;
  std::vector<Word> rows_;
  std::vector<Word> further_;
  std::vector<std::uint64_t> footprints_;  // for each slot
  int slots_with_footprints_ = 0;
  std::vector<std::uint32_t> most_successors_;  // for each thread
  std::size_t fanout_ = 0;
};

}  // namespace riffle::search
