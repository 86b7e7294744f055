// Memoizes a step in two parts. A write that meets many values, in a thread that has many of its own, would otherwise
// take an entry for each pair of them, and few entries would be used twice.
//
// The first part is the operation alone: what is to be written, and the slots that it reads, decide its *effect*. The
// second is the rest of the step: that effect and the thread's continuation decide the memo entry. So all failures of a
// compare-and-swap that see the same value share one entry, whatever they had expected. The semantics computes both
// parts as it does any step.
#pragma once

#include <optional>
#include <vector>

#include "interleave/search/decision_trees.hpp"
#include "interleave/search/memo_entry.hpp"
#include "interleave/semantics/semantics.hpp"

namespace riffle::search {

/// Const members may be called from many threads.
class SplitSteps {
 public:
  using Branch = DecisionTrees::Branch;

  /// A whole step is faster to look up, so the first `whole_steps` at each site stay whole. So do those whose operation
  /// few records share, as with a digest that never has the same value twice.
  SplitSteps(semantics::Semantics& semantics, Layout& layout, DecisionTrees& trees, std::size_t whole_steps);

  std::size_t learned() const { return learned_; }

  /// 0 if not known.
  template <class Width>
  MemoId find(const Word* state, ThreadId thread, Width words) const {
    const Parts& parts = parts_of(state, thread, words);
    const Branch effect = trees_.find(parts.operation, state, words);
    return effect == 0 ? 0 : trees_.find(rests_.find(key(parts.continuation, effect)), state, words);
  }
  /// For the states of a batch that have 0 so far. False if any is not known.
  template <class Width, class ThreadOf>
  bool find_each(const Word* states, std::size_t count, ThreadOf thread_of, Width words,
                 MemoId* __restrict memos) const {
    if (rests_.empty()) return false;
    // Set before use.
    std::array<Branch, kStatesPerBatch> effects;
    std::array<semantics::Content, kStatesPerBatch> continuations;
    std::array<std::uint8_t, kStatesPerBatch> open;
    const auto parts = [&](std::size_t one) -> const Parts& {
      return parts_of(states + one * words, thread_of(one), words);
    };
    for (std::size_t one = 0; one < count; ++one) {
      effects[one] = parts(one).operation & -static_cast<Branch>(memos[one] == 0);
      continuations[one] = parts(one).continuation;
    }
    trees_.walk_each([&](std::size_t one) { return parts(one).operation; }, states, count, words, effects.data());
    std::size_t left = 0;
    for (std::size_t one = 0; one < count; ++one) {
      open[left] = static_cast<std::uint8_t>(one);
      left += effects[one] != 0 ? 1 : 0;
      rests_.prefetch(key(continuations[one], effects[one]));
    }
    const auto rest = [&](std::size_t one) { return rests_.find(key(continuations[one], effects[one])); };
    for (const std::size_t one : std::span(open.data(), left)) memos[one] = rest(one);
    return trees_.walk_each(rest, states, count, words, memos);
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
    std::optional<semantics::SlotId> slot;  // of its record, once a step is split
    BitField field;
    std::vector<Parts> by_code = std::vector<Parts>(1);  // of its record; the last stands for all higher ones
  };
  struct Effect {
    ThreadId thread = 0;
    std::vector<semantics::SlotId> read;
    semantics::ThreadMoves moves;

    std::uint64_t hash() const;
    bool operator==(const Effect&) const = default;
  };
  /// What is known of a record that has come up for splitting.
  struct Candidate {
    std::optional<std::uint32_t> operation;  // in `sharers_`
    semantics::Content bare = 0;
  };

  template <class Width>
  const Parts& parts_of(const Word* state, ThreadId thread, Width words) const {
    const Thread& own = threads_[thread];
    return own.by_code[std::min<std::size_t>(own.field.of(state, words), own.by_code.size() - 1)];
  }
  static PairMap::Key key(semantics::Content continuation, Branch effect) {
    return {continuation, static_cast<std::uint32_t>(effect)};
  }
  /// 0 if the record's steps are to stay whole for now.
  semantics::Content bare_record_if_due(semantics::Content record);
  void learn_effect(Branch& tree, const Word* state, ThreadId thread, semantics::Content bare);

  semantics::Semantics& semantics_;
  Layout& layout_;
  DecisionTrees& trees_;
  std::size_t whole_steps_;
  std::vector<std::size_t> steps_at_;  // each site
  std::vector<Thread> threads_;
  model::Interner<Effect> effects_;
  std::vector<Candidate> candidates_;   // for each record
  model::HashIndex operations_met_;     // by their hash alone
  std::vector<std::uint32_t> sharers_;  // for each of those: how many records have it next
  PairMap operations_;                  // trees of effects, by thread and bare record
  PairMap rests_;                       // trees of memo entries, by continuation and effect
  std::size_t learned_ = 0;
};

}  // namespace riffle::search
