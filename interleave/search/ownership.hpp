// Finds the steps that commute with all that other threads do, so that taking one first loses nothing.
//
// What a thread owns is a guess from the steps that are known so far. A search that ends without a step that
// contradicts a guess it relied on has proved that guess, since it would have met the first such step.
#pragma once

#include <vector>

#include "interleave/search/packed_space.hpp"

namespace riffle::search {

class Ownership {
 public:
  explicit Ownership(semantics::Semantics& semantics) : semantics_(semantics) {}

  /// Sets the leaf's `solo`, and clears that of others. `actors` are all who may take such a step.
  /// False if the search has relied on one that is cleared.
  bool admit(PackedSpace::Leaf& leaf, semantics::ThreadSet actors);

 private:
  struct Use {
    semantics::ThreadSet touchers = 0;
    semantics::ThreadSet writers = 0;
    std::vector<PackedSpace::Leaf*> solo_leaves;
  };

  bool observed(semantics::SlotId slot) const;
  bool independent(const PackedSpace::Leaf& leaf) const;

  semantics::Semantics& semantics_;
  std::vector<Use> uses_;
};

}  // namespace riffle::search
