// Partial-order reduction, with ample sets of one step (Peled, 1993). A step is *ample* if it commutes with all that
// other threads can do before it, no state predicate can see it, and it closes no cycle of such steps. Exploring only
// that step then loses no verdict. Such steps touch only the thread's own data, or data that its locks protect.
//
// Which threads access a slot, and under which locks, is not known beforehand. It is taken from the steps seen so far,
// and a step that contradicts it restarts the sweep. Up to the first such step the reduction is exact, so that step is
// found; a sweep that ends without one has therefore proved what it assumed. docs/reduction.md has the cases.
#pragma once

#include <map>
#include <vector>

#include "interleave/search/packed_space.hpp"

namespace riffle::search {

class Independence {
 public:
  Independence(semantics::Semantics& semantics, PackedSpace& space) : semantics_(semantics), space_(space) {}

  /// Decides whether a new step is ample. `actors` are all threads that may take such a step. False if it shows that
  /// another step is not.
  bool admit(const MemoEntry& memo, std::span<const semantics::SlotId> read, ThreadSet actors);

  bool any() const { return ample_memos_ != 0; }

 private:
  /// A way to touch a slot: whether it writes, and under which locks.
  using AccessMode = std::pair<bool, std::vector<semantics::Hold>>;

  struct Uses {
    std::map<AccessMode, ThreadSet> actors;
    std::map<std::pair<AccessMode, semantics::ThreadId>, std::vector<MemoId>> ample_memos;
  };

  void mark(MemoId memo, bool ample);
  bool note(semantics::SlotId slot, const AccessMode& mode, ThreadSet actors);
  bool seen_by_a_property(semantics::SlotId slot, semantics::PropertySet unjudged) const;
  bool ordinary(const MemoEntry& memo) const;
  bool extends_no_loop(const MemoEntry& memo);

  semantics::Semantics& semantics_;
  PackedSpace& space_;
  std::vector<Uses> uses_;
  std::size_t ample_memos_ = 0;
  std::vector<std::vector<semantics::Content>> ample_steps_;  // from each continuation to others
};

}  // namespace riffle::search
