// Symmetry reduction (Ip and Dill, 1996). Threads that run the same code from the same start can trade places, and no
// property can name a thread. So states that differ only by such a permutation break the same cards, and the search
// keeps one of them: that in which the threads of each group are sorted.
#pragma once

#include <array>
#include <span>
#include <unordered_map>
#include <vector>

#include "interleave/search/packed_space.hpp"

namespace riffle::search {

using Group = std::vector<semantics::ThreadId>;

/// The threads that start alike and run the same code, whatever their number is. Only those that fit in
/// FewThreads count.
std::vector<Group> symmetric_threads(semantics::Semantics& semantics, std::span<const semantics::Assignments> initial);

/// For each thread, the one whose place it takes.
using Renaming = std::array<std::uint8_t, spec::kMaxThreads>;
Renaming no_renaming();

/// Const members may be called from many threads.
class Symmetry {
 public:
  Symmetry(semantics::Semantics& semantics, Layout& layout, const std::vector<Group>& groups);

  bool any() const { return !groups_.empty(); }
  /// The thread, and the others of its group.
  ThreadSet peers(semantics::ThreadId thread) const;
  /// False if the step leaves its thread's number where it cannot be renamed, which ends that group.
  bool admit(const MemoEntry& memo);
  /// Call when the layout has changed or learned contents, before the members below.
  void refresh();

  /// Puts symmetric threads in order, after a move from a sorted state. False if that takes a content with no code yet,
  /// which `rename` would give it.
  bool sort(Word* state, semantics::ThreadId mover) const;
  Renaming sorting(const Word* state) const;
  /// False, with the state as it was, if the layout is now outgrown.
  bool rename(Word* state, const Renaming& renaming);
  /// In a sorted state, the threads whose moves lead where those of an earlier one do.
  FewThreads twins(const Word* state) const;

 private:
  /// Whom a content names, and what else it says: how often its one holder has locked it, or for a set, 0 minus the
  /// number for the rest of its threads.
  using Mention = std::pair<FewThreads, std::int64_t>;
  struct Hash {
    std::size_t operator()(const Mention& mention) const noexcept {
      return mention.first.words()[0] ^ mention.second << 32;
    }
  };
  /// A slot that can name threads, as a mutex names its holder.
  struct Naming {
    semantics::SlotId slot = 0;
    BitField field;
    std::vector<Mention> by_code;
    std::unordered_map<Mention, std::uint32_t, Hash> codes;
  };

  /// In a thread's group; -1 for none.
  struct Neighbours {
    int before = -1;
    int after = -1;
  };

  /// The namings that may name a member in this state, by their index. It lasts until this thread's next call.
  std::span<const std::uint32_t> mentions_in(const Word* state) const;
  bool order(const Word* state, std::span<const std::uint32_t> mentions, Renaming& renaming) const;
  bool try_rename(Word* state, std::span<const std::uint32_t> mentions, const Renaming& renaming) const;
  Mention renamed(Mention mention, const Renaming& renaming) const;

  semantics::Slots& slots_;
  Layout& layout_;
  std::vector<Group> groups_;
  FewThreads members_;
  std::array<semantics::SlotId, FewThreads::kCapacity> record_slots_{};
  std::array<BitField, FewThreads::kCapacity> records_;
  std::array<Neighbours, FewThreads::kCapacity> neighbours_;
  std::vector<Naming> namings_;
  // Most name nobody with code 0, so the bits that are set in a state lead to those that matter.
  std::vector<Word> naming_bits_;
  std::vector<std::uint32_t> naming_at_;       // for each bit of a state
  std::vector<std::uint32_t> named_at_first_;  // the others
};

}  // namespace riffle::search
