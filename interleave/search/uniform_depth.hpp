// Tracks whether every path to each point of a thread has the same length, as in code without branches. A state's depth
// is then the sum of its threads' depths, so it can occur on one level of the search only, and the visited set need not
// index the earlier levels.
#pragma once

#include <span>
#include <vector>

#include "interleave/search/packed_space.hpp"

namespace riffle::search {

class UniformDepth {
 public:
  UniformDepth(const semantics::Slots& slots, PackedSpace& space, std::span<const semantics::Assignments> initial)
      : slots_(slots), space_(space) {
    for (const semantics::Assignments& state : initial) place(state, 0);
  }

  /// By the steps that are known.
  bool holds() const { return holds_; }
  void admit(const MemoEntry& memo) {
    for (const semantics::Move& move : memo.moves) {
      if (holds_ && !move.halts) place(move.writes, depth(memo.thread, memo.record) + 1, memo.thread);
    }
  }

 private:
  static constexpr int kUnplaced = -1;

  int& depth(std::size_t thread, semantics::Content record) {
    const semantics::Content point = space_.continuation(record);
    depths_.resize(std::max(depths_.size(), thread + 1));
    depths_[thread].resize(std::max<std::size_t>(depths_[thread].size(), point + 1), kUnplaced);
    return depths_[thread][point];
  }

  void place(const semantics::Assignments& writes, int at, std::optional<semantics::ThreadId> mover = std::nullopt) {
    for (const auto& [slot, record] : writes) {
      const semantics::SlotKey& key = slots_[slot].key;
      if (key.kind != semantics::SlotKey::Kind::Thread) continue;
      int& known = depth(key.first, record);
      holds_ = holds_ && key.first == mover.value_or(key.first) && (known == kUnplaced || known == at);
      known = at;
    }
  }

  const semantics::Slots& slots_;
  PackedSpace& space_;
  std::vector<std::vector<int>> depths_;  // for each thread, and each continuation
  bool holds_ = true;
};

}  // namespace riffle::search
