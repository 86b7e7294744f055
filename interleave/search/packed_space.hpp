// Packed states with memoized steps. The semantics is a pure function of the slots that it reads, so each
// answer is stored in a decision tree under exactly those, and the hot loop is a few table lookups.
//
// Const members only consult what is known, and any number of threads may call them. The others learn.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <vector>

#include "interleave/search/answers.hpp"
#include "interleave/search/leaf.hpp"
#include "interleave/semantics/semantics.hpp"

namespace riffle::search {

/// The known leaves, compiled for states of some width. Good until the space learns.
template <class Width>
struct Steps {
  /// A leaf's row holds its shape, and where its further patches are; then its first patch. A patch is, for each word
  /// of a state, what to keep and what to set.
  const Word* row(LeafId leaf) const { return rows + leaf * (1 + 2 * words); }
  ShapeId shape_id(LeafId leaf) const { return static_cast<ShapeId>(*row(leaf)); }
  const Shape& shape(LeafId leaf) const { return shapes[shape_id(leaf)]; }

  /// A leaf without successors may be asked for its first, which changes nothing.
  void apply(const Word* state, LeafId leaf, std::size_t successor, Word* next) const {
    const Word* patch = successor == 0 ? row(leaf) + 1 : further + ((*row(leaf) >> 32) + successor - 1) * 2 * words;
    for (std::size_t word = 0; word < words; ++word) next[word] = (state[word] & patch[2 * word]) | patch[2 * word + 1];
  }

  Width words;
  const Word* rows;
  const Word* further;
  const Shape* shapes;
};

class PackedSpace {
 public:
  using State = std::vector<Word>;
  /// The shape of how an initial state comes about: it changes everything. Leaf 0, which is not known, has it too.
  static constexpr ShapeId kBeginning = 0;

  class View final : public semantics::Reader {
   public:
    View(Layout& layout, const Word* state) : layout_(layout), state_(state) {}
    semantics::Content get(semantics::SlotId slot) override;

    std::vector<semantics::SlotId> read;  // in order, each once

   private:
    Layout& layout_;
    const Word* state_;
    std::vector<bool> seen_;
  };

  PackedSpace(semantics::Semantics& semantics, const semantics::Assignments& first,
              std::span<const std::vector<semantics::ThreadId>> like_threads, Budget& budget);

  /// Told of each new leaf, and of the slots that it depends on.
  std::function<void(const Leaf&, std::span<const semantics::SlotId> read)> on_leaf;

  Layout& layout() { return layout_; }
  std::size_t words() const { return layout_.words(); }
  std::size_t learned() const { return leaves_.size() + answers_.size(); }
  /// No state has more successors than this, by the steps that are known.
  std::size_t fanout() const { return fanout_; }
  LeafId leaves() const { return static_cast<LeafId>(leaves_.size()); }
  const Leaf& leaf(LeafId id) const { return leaves_[id]; }
  semantics::Content record(LeafId id) const { return records_[id]; }
  template <class Width>
  Steps<Width> steps(Width width) const {
    return {width, rows_.data(), further_.data(), shapes_.data()};
  }
  Shape shape(LeafId leaf) const { return steps(words()).shape(leaf); }
  std::size_t shapes() const { return shapes_.size(); }
  /// Leaves of different operations have different shapes.
  const OperationKey& operation(ShapeId shape) const { return operations_[shape]; }
  void reshape(LeafId leaf, const Shape& shape);

  /// 0 if not known.
  template <class Width>
  LeafId known(const Word* state, semantics::ThreadId thread, Width width) const {
    return trees_.find(threads_[thread], state, width);
  }
  /// For a batch of states. False if any is not known.
  template <class Width>
  bool known(const Word* states, std::size_t count, semantics::ThreadId thread, Width width, LeafId* leaves) const {
    return trees_.find_each(threads_[thread], states, count, width, leaves);
  }
  const Answers& answers() const { return answers_; }

  /// May leave the layout outgrown.
  const Leaf* look(const Word* state, semantics::ThreadId thread);
  /// `answer` must be the same each time that a property is asked about.
  bool any(const Word* state, int property, bool answer);
  /// Throws Outgrown, as does `after`: call `widen` and try again.
  State pack(const semantics::Assignments& assignments);
  void widen(StateTable& table);

  const Leaf* look(const State& state, semantics::ThreadId thread) { return look(state.data(), thread); }
  bool any(const State& state, int property, bool answer) { return any(state.data(), property, answer); }
  State after(State state, const semantics::Outlook& outlook, std::size_t move) const;
  View view(const State& state) { return {layout_, state.data()}; }

 private:
  Shape shape_of(const Leaf& leaf, std::span<const semantics::SlotId> read);
  ShapeId intern(const Shape& shape, OperationKey operation);
  std::uint64_t footprint_of(semantics::SlotId slot);
  void compile(const Leaf& leaf, ShapeId shape);

  semantics::Semantics& semantics_;
  Budget& budget_;
  Layout layout_;
  DecisionTrees trees_;
  std::vector<DecisionTrees::Branch> threads_;
  Answers answers_;
  std::deque<Leaf> leaves_;
  std::vector<semantics::Content> records_{0};  // of the leaves, close together
  std::vector<Shape> shapes_;
  std::vector<OperationKey> operations_;  // for each shape
  std::map<std::pair<Shape, OperationKey>, ShapeId> shape_ids_;
  std::vector<Word> rows_;
  std::vector<Word> further_;
  std::vector<std::uint64_t> footprints_;  // for each slot
  int slots_with_footprints_ = 0;
  std::vector<std::uint32_t> most_successors_;  // for each thread
  std::size_t fanout_ = 0;
};

}  // namespace riffle::search
