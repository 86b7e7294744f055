// The hot loop: the successors of a batch of states, from memoized moves alone. It changes nothing that is shared, so
// each worker runs one. Whatever needs the semantics is listed in the Batch, for one thread to do afterwards.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "interleave/search/inspector.hpp"
#include "interleave/search/symmetry.hpp"
#include "interleave/search/uniform_depth.hpp"

namespace riffle::search {

inline constexpr int kMaxDelays = 3;

/// Which threads may move. By default, all.
struct SweepPolicy {
  const Symmetry* symmetry = nullptr;
  bool takes_ample_steps = false;
  /// If given, only these threads move.
  std::optional<ThreadSet> focus = {};
  /// Where none of `focus` can move, the first other thread that can does.
  bool others_follow = false;
  /// Handlers start in the first two moves or never, so that a worker serves one request.
  bool one_request_each = false;
  /// States in which one of these slots has changed to another content are left out.
  semantics::Assignments only = {};
  /// If not 0, about so many states of each level are expanded, evenly spread. That finds deep bugs, and proves
  /// nothing.
  std::size_t beam = 0;
  /// Delay bounding (Emmi, Qadeer and Rakamarić, 2011). The thread that has just moved goes on while it can make
  /// progress, and then the next that can. A run departs from that at most so many times. This too proves nothing.
  std::optional<int> delays = {};

  bool inspects = true;
  /// If given, and for as long as it holds, only the deepest level is indexed.
  const UniformDepth* uniform_depth = nullptr;

  bool restricts() const { return symmetry || takes_ample_steps || focus || beam != 0 || delays; }
};

/// A run of states in the table, and what came of them.
struct alignas(64) Batch {
  std::size_t first = 0;
  std::size_t count = 0;
  std::size_t depth = 0;

  /// If either is not empty, nothing else came of it: learn these and try again.
  std::vector<std::uint32_t> unknown_steps;  // places in `steps`
  std::vector<Word> unsortable;
  /// For each thread, kStatesPerBatch entries. Only kept while some are unknown, and up to the next try.
  std::vector<MemoId> steps;

  std::vector<StateId> notable;  // the states in which the Inspector may find something
  /// Moves that the test for quiescence found missing from the memo: a thread, then the words of a state.
  std::vector<Word> worth_learning;
  std::uint64_t truncated = 0;
  std::uint64_t held_back = 0;

  std::size_t state_at(std::uint32_t place) const { return first + place % kStatesPerBatch; }
  static ThreadId thread_at(std::uint32_t place) { return static_cast<ThreadId>(place / kStatesPerBatch); }
  bool done() const { return unknown_steps.empty() && unsortable.empty(); }
};

/// One of SweepPolicy::only, as states are packed at present.
struct AllowedCode {
  BitField field;
  std::uint32_t code = 0;
};

class alignas(64) Expander {
 public:
  Expander(const PackedSpace& space, const semantics::Semantics& semantics) : space_(space), semantics_(semantics) {}

  /// `arrivals` are the shapes of the steps that first led to the states. The result lasts until the next call.
  StateTable::Offer expand(const Word* states, const ShapeId* arrivals, const SweepPolicy& policy,
                           std::span<const AllowedCode> allowed, const StateTests& tests, Batch& batch);

  /// How often the steps of one shape were next in a state, and how often they were then left out.
  struct Tally {
    std::uint64_t met = 0;
    std::uint64_t skipped = 0;
  };
  std::span<const Tally> tallies() const { return tallies_; }

 private:
  template <class Width, class Threads>
  friend class Expansion;

  /// Of a successor, where ample steps are taken.
  struct Parent {
    std::uint32_t state = 0;  // its place in the batch
    std::uint32_t rank = 0;   // that the mover must exceed to have gone onward
  };

  void look_up(const Word* states, Batch& batch);

  const PackedSpace& space_;
  const semantics::Semantics& semantics_;
  std::vector<MemoId> memos_;  // for each thread, and each state
  std::vector<Word> successors_;
  std::vector<ShapeId> departures_;  // for each successor
  std::vector<semantics::ThreadId> movers_;
  std::vector<Parent> parents_;
  std::vector<Word> gathered_;
  std::vector<ShapeId> taken_;
  std::vector<ShapeId> chained_;  // the ample steps that followed those
  std::vector<Tally> tallies_;
  std::vector<Leaps> leaps_ = std::vector<Leaps>(spec::kMaxProperties);
};

}  // namespace riffle::search
