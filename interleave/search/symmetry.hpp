// Like threads can trade places, so of the states that differ only in that way, one is enough.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "interleave/search/packed_space.hpp"

namespace riffle::search {

using Group = std::vector<semantics::ThreadId>;

/// The threads that start alike and run the same code, whatever their number is.
std::vector<Group> like_threads(semantics::Semantics& semantics, std::span<const semantics::Assignments> initial);

class Symmetry {
 public:
  Symmetry(semantics::Semantics& semantics, PackedSpace& space, const std::vector<Group>& groups);

  semantics::ThreadSet members() const { return members_; }
  /// False if the step leaves a thread's number where sorting cannot see it, which ends the symmetry.
  bool admit(const PackedSpace::Leaf& leaf);
  /// Call when the space has learned steps, before the two below.
  void refresh();

  /// Sorts the records of like threads that the rest of the state does not name. `origins`, if given, gets the
  /// thread that each moved record came from.
  void sort(Word* state, std::map<semantics::ThreadId, semantics::ThreadId>* origins = nullptr) const;
  /// The threads whose moves lead where those of an earlier one do.
  semantics::ThreadSet twins(const Word* state) const;

 private:
  struct Member {
    semantics::ThreadId thread = 0;
    BitField field;
  };
  /// A slot that can name threads, as a mutex names its holder.
  struct Naming {
    semantics::SlotId slot = 0;
    BitField field;
    std::vector<semantics::ThreadSet> by_code;
  };

  semantics::ThreadSet named(const Word* state) const;

  semantics::Slots& slots_;
  Layout& layout_;
  std::vector<std::vector<Member>> groups_;
  semantics::ThreadSet members_ = 0;
  std::vector<Naming> namings_;
};

}  // namespace riffle::search
