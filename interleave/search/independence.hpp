// Finds the steps that commute with all that other threads can do before them, so that taking one first loses
// nothing: steps on a thread's own state, and on state that the locks which it holds protect.
//
// Who touches what, and under which locks, is a guess from the steps that are known so far. A search that ends without
// a step that contradicts a guess has proved it, since it would have met the first such step.
#pragma once

#include <map>
#include <vector>

#include "interleave/search/packed_space.hpp"

namespace riffle::search {

class Independence {
 public:
  Independence(semantics::Semantics& semantics, PackedSpace& space) : semantics_(semantics), space_(space) {}

  /// Sets the leaf's `solo`. `actors` are all who may take such a step. False if it clears that of others.
  bool admit(const Leaf& leaf, std::span<const semantics::SlotId> read, semantics::ThreadSet actors);

  bool any() const { return solo_leaves_ != 0; }

 private:
  /// A way to touch a slot: whether it writes, and under which locks.
  using Manner = std::pair<bool, std::vector<semantics::Hold>>;

  struct Uses {
    std::map<Manner, semantics::ThreadSet> actors;
    std::map<std::pair<Manner, semantics::ThreadId>, std::vector<LeafId>> solo_leaves;
  };

  void mark(LeafId leaf, bool solo);
  bool note(semantics::SlotId slot, const Manner& manner, semantics::ThreadSet actors);
  bool seen_by_a_property(semantics::SlotId slot, semantics::PropertySet unjudged) const;
  bool ordinary(const Leaf& leaf) const;
  bool extends_no_loop(const Leaf& leaf);

  semantics::Semantics& semantics_;
  PackedSpace& space_;
  std::vector<Uses> uses_;
  std::size_t solo_leaves_ = 0;
  std::vector<std::vector<semantics::Content>> solo_steps_;  // from each record to others
};

}  // namespace riffle::search
