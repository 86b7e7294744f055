// Memoizes a step in two parts. A write that meets many values, in a thread that has many of its own, would otherwise
// take an entry for each pair of them, and few entries would be used twice.
//
// The first part is the operation alone: what is to be written, and the slots that it reads, decide its *effect*. The
// second is the rest of the step: that effect and the thread's continuation decide the memo entry. So all failures of a
// compare-and-swap that see the same value share one entry, whatever they had expected. The semantics computes both
// parts as it does any step.
#pragma once

#include <unordered_map>
#include <vector>

#include "interleave/search/decision_trees.hpp"
#include "interleave/search/memo_entry.hpp"
#include "interleave/semantics/semantics.hpp"

namespace riffle::search {

/// Const members may be called from many threads.
class SplitSteps {
 public:
  using Branch = DecisionTrees::Branch;

  /// A whole step is faster to look up, so the first `whole_steps` at each site stay whole.
  SplitSteps(semantics::Semantics& semantics, Layout& layout, DecisionTrees& trees, std::size_t whole_steps);

  std::size_t learned() const { return learned_; }

  /// 0 if not known.
  template <class Width>
  MemoId find(const Word* state, ThreadId thread, Width words) const {
    const Thread& own = threads_[thread];
    const std::uint32_t code = own.field.of(state, words);
    if (code >= own.by_code.size()) return 0;
    const Rest wanted{own.by_code[code].continuation, trees_.find(own.by_code[code].operation, state, words)};
    if (wanted.effect == 0) return 0;
    const auto found = rest_index_.find(wanted.hash(), [&](std::uint32_t other) { return rests_[other].is(wanted); });
    return found ? trees_.find(rests_[*found].tree, state, words) : 0;
  }

  /// Learns the first part of the thread's step. Gives the root of the tree for the second, which branches on the slots
  /// that are read after the operation, and is valid until the next call. Null if the step stays whole.
  Branch* split(const Word* state, ThreadId thread, semantics::Content record, semantics::Content continuation);
  /// After the layout has changed.
  void refresh();

 private:
  struct Parts {
    Branch operation = 0;  // a tree of effects, which count from 1
    semantics::Content continuation = 0;
  };
  struct Thread {
    semantics::SlotId slot = 0;
    BitField field;
    std::vector<Parts> by_code;                                 // of its record
    std::unordered_map<semantics::Content, Branch> operations;  // by bare record
  };
  struct Effect {
    ThreadId thread = 0;
    std::vector<semantics::SlotId> read;
    semantics::ThreadMoves moves;

    std::uint64_t hash() const;
    bool operator==(const Effect&) const = default;
  };
  struct Rest {
    semantics::Content continuation = 0;
    Branch effect = 0;
    Branch tree = 0;

    std::uint64_t hash() const { return std::uint64_t{continuation} << 32 | static_cast<std::uint32_t>(effect); }
    bool is(const Rest& other) const { return continuation == other.continuation && effect == other.effect; }
  };

  bool is_due(semantics::Content record);
  Branch effect_of(const Word* state, ThreadId thread, semantics::Content bare);

  semantics::Semantics& semantics_;
  Layout& layout_;
  DecisionTrees& trees_;
  std::size_t whole_steps_;
  std::vector<std::size_t> steps_at_;  // each site
  std::vector<Thread> threads_;
  model::Interner<Effect> effects_;
  std::vector<Rest> rests_;
  model::HashIndex rest_index_;
  std::size_t learned_ = 0;
};

}  // namespace riffle::search
