// Packed states with memoized steps. The semantics is a pure function of the slots that it reads, so each
// answer is stored in a decision tree under exactly those, and the hot loop is a few table lookups.
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "interleave/search/layout.hpp"
#include "interleave/semantics/semantics.hpp"

namespace riffle::search {

class PackedSpace {
 public:
  using State = std::vector<Word>;

  /// An outlook with its moves as masks: for each one that leads to a state, and each word, what to keep and to set.
  struct Leaf : semantics::Outlook {
    std::vector<Word> patches;
    std::uint32_t successors = 0;
    std::uint32_t transitions = 0;
    semantics::ThreadId thread = 0;
    bool solo = false;  // no other thread need move before it
    mutable bool relied_on = false;
    std::vector<semantics::SlotId> read;
  };

  class View final : public semantics::Reader {
   public:
    View(Layout& layout, const Word* state) : layout_(layout), state_(state) {}
    semantics::Content get(semantics::SlotId slot) override;

    std::vector<semantics::SlotId> read;  // in order, each once

   private:
    Layout& layout_;
    const Word* state_;
  };

  PackedSpace(semantics::Semantics& semantics, const semantics::Assignments& first,
              std::span<const std::vector<semantics::ThreadId>> like_threads, Budget& budget);

  Layout& layout() { return layout_; }
  std::deque<Leaf>& leaves() { return leaves_; }
  std::size_t words() const { return layout_.words(); }
  /// Throws Outgrown, as do `look` and `pack`: call `widen` and try again.
  const Leaf* look(const Word* state, semantics::ThreadId thread) {
    const std::uintptr_t known = find(threads_[thread], state);
    return known != 0 ? reinterpret_cast<const Leaf*>(known - 1) : learn_outlook(state, thread);
  }
  bool any(const Word* state, int property, bool answer) {
    const std::uintptr_t known = find(properties_[property], state);
    return known != 0 ? known == kYes : learn_answer(state, property, answer);
  }
  State pack(const semantics::Assignments& assignments);
  void widen(StateTable& table);

  const Leaf* look(const State& state, semantics::ThreadId thread) { return look(state.data(), thread); }
  bool any(const State& state, int property, bool answer) { return any(state.data(), property, answer); }
  State after(State state, const semantics::Outlook& outlook, std::size_t move);
  View view(const State& state) { return {layout_, state.data()}; }

 private:
  /// A branch is 0 if not yet known, odd for a result, and otherwise a Node.
  using Branch = std::uintptr_t;
  static constexpr Branch kNo = 1;
  static constexpr Branch kYes = 3;

  struct Node {
    BitField field;
    std::uint32_t first = 0;  // the code of branches[0]
    std::vector<Branch> branches;
    semantics::SlotId slot = 0;
  };

  static Branch find(Branch at, const Word* state) {
    while (at != 0 && (at & 1) == 0) {
      const Node& node = *reinterpret_cast<const Node*>(at);
      const std::size_t index = node.field.of(state) - node.first;
      at = index < node.branches.size() ? node.branches[index] : 0;
    }
    return at;
  }

  void remember(Branch& root, const View& view, const Word* state, Branch result);
  const Leaf* learn_outlook(const Word* state, semantics::ThreadId thread);
  bool learn_answer(const Word* state, int property, bool answer);
  void compile(Leaf& leaf);

  semantics::Semantics& semantics_;
  Budget& budget_;
  Layout layout_;
  std::vector<Branch> threads_;
  std::vector<Branch> properties_;
  std::deque<Node> nodes_;
  std::deque<Leaf> leaves_;
};

}  // namespace riffle::search
