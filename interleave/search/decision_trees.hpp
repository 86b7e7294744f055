// Memos of pure functions of a packed state. A node looks at one slot, and a path holds the slots that one call read.
#pragma once

#include <algorithm>
#include <deque>
#include <span>
#include <unordered_map>
#include <vector>

#include "interleave/search/layout.hpp"

namespace riffle::search {

class DecisionTrees {
 public:
  /// 0 if not yet known, odd for a node, and otherwise a result.
  using Branch = std::uintptr_t;

  explicit DecisionTrees(Layout& layout) : layout_(layout) {}

  Branch find(Branch at, const Word* state) const {
    while (is_node(at)) {
      const Branch next = node(at).near(state);
      at = next != 0 ? next : far(node(at), state);
    }
    return at;
  }

  /// The same. Its first `levels` take no branch that the processor would have to guess.
  template <class Width>
  Branch find(Branch root, const Word* state, Width words, int levels) const {
    Branch at = root;
    for (int level = 0; level < levels; ++level) {
      const Branch inner = -(at & 1);
      const Branch stand_in = reinterpret_cast<Branch>(&empty_) + 1;
      at = node(stand_in ^ ((at ^ stand_in) & inner)).near(state, words) | (at & ~inner);
    }
    while (is_node(at)) at = node(at).near(state, words);
    return at != 0 ? at : find(root, state);
  }

  void remember(Branch& root, std::span<const semantics::SlotId> read, const Word* state, Branch result);
  /// After the layout has changed.
  void refresh();

 private:
  struct Node {
    BitField field;
    std::uint32_t first = 0;  // the code of branches[0]
    std::uint32_t count = 0;  // branches[count] is 0, and stands for every other code
    std::uint32_t used = 0;
    std::vector<Branch> branches{0};
    semantics::SlotId slot = 0;
    std::uint32_t number = 0;

    template <class Width = std::size_t>
    Branch near(const Word* state, Width words = 0) const {
      return branches[std::min(field.of(state, words) - first, count)];
    }
    std::uint64_t key(const Word* state) const { return std::uint64_t{number} << 32 | field.of(state); }
  };

  static bool is_node(Branch branch) { return (branch & 1) != 0; }
  static Node& node(Branch branch) { return *reinterpret_cast<Node*>(branch - 1); }
  Branch far(const Node& from, const Word* state) const;
  Branch& place(Node& from, const Word* state);

  Layout& layout_;
  std::deque<Node> nodes_;
  Node empty_;
  /// Branches for codes so far from a node's others that a table up to them would be mostly empty.
  std::unordered_map<std::uint64_t, Branch> far_;
};

}  // namespace riffle::search
