// Memoizes pure functions of a packed state. A node branches on one slot, so a path holds the slots that one call read,
// and any state that agrees on those slots gets the same result. The trees lie in two flat arrays, since the probes of
// the visited set keep evicting them from the caches.
#pragma once

#include <algorithm>
#include <array>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "interleave/search/layout.hpp"
#include "interleave/search/pair_map.hpp"

namespace riffle::search {

/// How many states are looked up together.
inline constexpr std::size_t kStatesPerBatch = 128;

class DecisionTrees {
 public:
  /// 0 if not yet known, a result if positive, and otherwise `~node`.
  using Branch = std::int32_t;

  explicit DecisionTrees(Layout& layout) : layout_(layout), branches_(1) {}

  template <class Width>
  Branch find(Branch at, const Word* state, Width words) const {
    while (at < 0) at = child(at, state, words);
    return at;
  }

  /// For a batch, a level at a time, which leaves the processor no branch to predict. False if any is not known.
  template <class Width>
  bool find_each(Branch root, const Word* states, std::size_t count, Width words, Branch* __restrict results) const {
    if (root >= 0) {
      std::fill_n(results, count, root);
      return root != 0;
    }
    const Node top = nodes_[~root];
    for (std::size_t one = 0; one < count; ++one) results[one] = near(top, states + one * words, words);
    return walk_each([root](std::size_t) { return root; }, states, count, words, results);
  }

  /// The same where each result is so far a place on the way from that state's root.
  template <class Width, class RootOf>
  bool walk_each(RootOf root_of, const Word* states, std::size_t count, Width words, Branch* __restrict results) const {
    // Each loop waits for one load only, so that the processor overlaps many of its turns.
    std::array<std::uint8_t, kStatesPerBatch> open;  // Set before use
    std::size_t left = 0;
    for (std::size_t one = 0; one < count; ++one) {
      open[left] = static_cast<std::uint8_t>(one);
      left += static_cast<std::uint32_t>(results[one]) >> 31;
    }
    while (left != 0) {
      const std::span inner(open.data(), std::exchange(left, 0));
      std::array<std::uint32_t, kStatesPerBatch> places;  // Set before use
      for (std::size_t at = 0; at < inner.size(); ++at)
        places[at] = nodes_[~results[inner[at]]].place(states + inner[at] * words, words);
      for (std::size_t at = 0; at < inner.size(); ++at) {
        const std::uint8_t one = open[left] = inner[at];
        left += static_cast<std::uint32_t>(results[one] = branches_[places[at]]) >> 31;
      }
    }
    // Only 0 and kFar are next to a negative number.
    std::uint32_t neighbours = 0;
    for (std::size_t one = 0; one < count; ++one)
      neighbours |= (static_cast<std::uint32_t>(results[one]) - 1) | (static_cast<std::uint32_t>(results[one]) + 1);
    if (neighbours >> 31 == 0) return true;
    bool complete = true;
    for (std::size_t one = 0; one < count; ++one) {
      if (results[one] == kFar) results[one] = find(root_of(one), states + one * words, words);
      complete &= results[one] != 0;
    }
    return complete;
  }

  void remember(Branch& root, std::span<const semantics::SlotId> read, const Word* state, Branch result);

  // For paths that join. See diagram.hpp.
  Branch add_node(semantics::SlotId slot);
  /// Throws std::logic_error unless it branches on that slot.
  void expect_node(Branch node, semantics::SlotId slot) const;
  template <class Width = std::size_t>
  Branch child(Branch node, const Word* state, Width words = 0) const {
    const Branch next = near(nodes_[~node], state, words);
    return next != kFar ? next : far(~node, state);
  }
  const BitField& field(Branch node) const { return nodes_[~node].field; }
  std::size_t nodes() const { return nodes_.size(); }
  void set_child(Branch node, const Word* state, Branch child) { place(~node, state) = child; }

  /// After the layout has changed.
  void refresh();

 private:
  static constexpr Branch kFar = std::numeric_limits<Branch>::max();  // look in `far_`

  struct Node {
    BitField field;
    std::uint32_t first = 0;  // the lowest code that it has a branch for
    std::uint32_t count = 0;
    std::uint32_t base = 0;  // in `branches_`; the one at `count` stands for every other code, and is 0 or kFar

    template <class Width>
    std::uint32_t place(const Word* state, Width words) const {
      return base + std::min(field.of(state, words) - first, count);
    }
  };
  struct Extent {
    semantics::SlotId slot = 0;
    std::uint32_t used = 0;
  };

  template <class Width>
  Branch near(const Node& node, const Word* state, Width words) const {
    return branches_[node.place(state, words)];
  }
  static PairMap::Key key(Branch node, std::uint32_t code) { return {static_cast<std::uint32_t>(node), code}; }
  Branch far(Branch node, const Word* state) const;
  Branch& place(Branch node, const Word* state);

  Layout& layout_;
  std::vector<Node> nodes_;
  std::vector<Extent> extents_;
  std::vector<Branch> branches_;
  /// Branches for codes so far from a node's others that a table up to them would be mostly empty.
  PairMap far_;
};

}  // namespace riffle::search
