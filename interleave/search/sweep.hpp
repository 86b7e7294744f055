// One breadth-first pass over packed states, on all workers. It goes in rounds: the workers expand batches of states,
// and then one thread computes the moves that were not memoized and inspects what they noticed. What a round holds does
// not depend on the number of workers, so neither does anything that the search finds.
#pragma once

#include <vector>

#include "interleave/search/expander.hpp"
#include "interleave/search/recorder.hpp"

namespace riffle::search {

/// What the sweeps of one search share.
struct SearchContext {
  semantics::Semantics& semantics;
  Recorder& recorder;
  Budget& budget;
  ThreadPool& pool;
  PackedSpace& space;
  Symmetry& symmetry;
};

class Sweep {
 public:
  Sweep(const SearchContext& context, SweepPolicy policy);

  bool finished() const { return pending_.empty() && next_ == table_.size(); }
  /// One round. Leaves what it finds with the recorder.
  void advance();

  const StateTable& states() const { return table_; }
  /// How many of the first states are initial ones.
  std::size_t starts() const { return initial_.size(); }
  std::size_t depth() const { return depth_; }
  /// Adds its states, its transitions, the states that were truncated or held back, and the counts of operations.
  void tally(Exploration& exploration) const;
  Schedule schedule_to(StateId state);

  /// Repeats `work`, with wider states, for as long as it throws LayoutOverflow.
  template <class Work>
  auto retry_on_overflow(Work work) {
    for (;;) {
      try {
        return work();
      } catch (const LayoutOverflow&) {
        grow_layout();
      }
    }
  }

 private:
  struct Range {
    StateId first = 0;
    StateId count = 0;
  };
  /// States keep no link to their parents. Those up to `end` in the table have theirs among `parents`.
  struct Origin {
    Range parents;
    StateId end = 0;
  };

  struct Edge {
    StateId parent = 0;
    Pick pick;
    std::size_t ample_steps = 0;  // that follow it
  };

  static Range range_of(const Batch& batch) {
    return {static_cast<StateId>(batch.first), static_cast<StateId>(batch.count)};
  }
  bool has_uniform_depth() const {
    return policy_.uniform_depth && policy_.uniform_depth->holds() && !policy_.restricts();
  }
  void grow_layout();
  std::span<Batch> plan();
  void learn_from_samples(std::span<Batch> round);
  void learn_step(Batch& batch, std::uint32_t place);
  void learn(Batch& batch);
  void inspect(StateId state);
  PackedSpace::State state_at(std::size_t index) const { return {table_[index], table_[index] + table_.words()}; }
  PackedSpace::State renamed(PackedSpace::State state, const Renaming& renaming);
  Edge edge_to(StateId child);

  SearchContext context_;
  SweepPolicy policy_;
  StateTests tests_;
  StateTable table_;
  std::vector<Expander> expanders_;
  std::vector<Batch> batches_;
  std::vector<std::size_t> initial_;  // for each first state, which initial state it is
  std::vector<Origin> origins_;
  std::vector<std::pair<Range, std::vector<MemoId>>> pending_;  // to be tried again, with their Batch::steps
  // The steps that led to the states of this level, and of the next.
  std::vector<ShapeId> arrivals_;
  std::vector<ShapeId> next_arrivals_;
  std::size_t next_ = 0;
  std::size_t level_end_ = 0;
  std::size_t depth_ = 0;
  std::uint64_t truncated_ = 0;
  std::uint64_t held_back_ = 0;
};

}  // namespace riffle::search
