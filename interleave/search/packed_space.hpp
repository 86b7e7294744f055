// Packed states with memoized steps. The semantics is a pure function of the slots that it reads, so each
// answer is stored in a decision tree under exactly those, and the hot loop is a few table lookups.
//
// Const members only consult what is known, and any number of threads may call them. The others learn.
#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "interleave/search/decision_trees.hpp"
#include "interleave/semantics/semantics.hpp"

namespace riffle::search {

/// The slots that a step depends on or changes, hashed to bits. Two steps whose footprints do not meet commute.
struct Footprint {
  std::uint64_t touches = 0;
  std::uint64_t writes = 0;

  bool meets(const Footprint& other) const { return ((writes & other.touches) | (touches & other.writes)) != 0; }
};

/// What the hot loop needs of an outlook. With the outlook's own first members, it fills one cache line.
struct Compiled {
  enum Flag : std::uint8_t {
    kProgress = 1,
    kAlert = 2,  // it has an event that is still looked for, or is truncated
    kWaits = 4,
  };

  Footprint footprint;
  std::uint32_t patches = 0;  // for each move that leads to a state, and each word: what to keep and what to set
  std::uint32_t successors = 0;
  std::uint32_t transitions = 0;
  std::uint32_t number = 0;
  semantics::Content record = 0;
  std::uint8_t thread = 0;
  std::uint8_t flags = 0;
  bool ready = false;
  bool solo = false;             // no other thread need move before it
  bool starts = false;           // a handler's next step is its first
  bool may_be_spurious = false;  // of a ready thread, a move other than the first
  bool changes_cells = false;    // or whether they are judged
};

struct alignas(64) Leaf : Compiled, semantics::Outlook {};

class PackedSpace {
 public:
  using State = std::vector<Word>;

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
  std::function<void(Leaf&, std::span<const semantics::SlotId> read)> on_leaf;

  Layout& layout() { return layout_; }
  std::size_t words() const { return layout_.words(); }
  std::size_t learned() const { return leaves_.size() + answers_; }
  /// No state has more successors than this, by the steps that are known.
  std::size_t fanout() const { return fanout_; }

  /// Null if not known.
  const Leaf* known(const Word* state, semantics::ThreadId thread) const {
    return reinterpret_cast<const Leaf*>(trees_.find(threads_[thread], state));
  }
  template <class Width>
  const Leaf* known(const Word* state, semantics::ThreadId thread, Width words) const {
    return reinterpret_cast<const Leaf*>(trees_.find(threads_[thread], state, words, usual_depth_));
  }
  /// Whether `any` is known to give false.
  template <class Width>
  bool cleared(const Word* state, int property, Width words) const {
    return trees_.find(properties_[property], state, words, 0) == kNo;
  }
  /// Number 0 stands for how an initial state comes about: it changes everything.
  const Leaf& leaf(std::uint32_t number) const { return *numbered_[number]; }
  /// A leaf without successors may be asked for its first, which means nothing.
  template <class Width>
  void apply(Width words, const Word* state, const Leaf& leaf, std::size_t successor, Word* next) const {
    const Word* patch = patches_.data() + leaf.patches + 2 * successor * words;
    for (std::size_t word = 0; word < words; ++word) next[word] = (state[word] & patch[2 * word]) | patch[2 * word + 1];
  }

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
  static constexpr DecisionTrees::Branch kNo = 2;
  static constexpr DecisionTrees::Branch kYes = 4;

  void describe(Leaf& leaf, std::span<const semantics::SlotId> read);
  std::uint64_t footprint_of(semantics::SlotId slot);
  void compile(Leaf& leaf);

  semantics::Semantics& semantics_;
  Budget& budget_;
  Layout layout_;
  DecisionTrees trees_;
  std::vector<DecisionTrees::Branch> threads_;
  std::vector<DecisionTrees::Branch> properties_;
  std::deque<Leaf> leaves_;
  std::vector<const Leaf*> numbered_;
  int usual_depth_ = 0;
  std::vector<std::uint64_t> footprints_;  // for each slot
  int slots_with_footprints_ = 0;
  std::size_t answers_ = 0;
  std::vector<Word> patches_;
  std::vector<std::uint32_t> most_successors_;  // for each thread
  std::size_t fanout_ = 0;
};

}  // namespace riffle::search
