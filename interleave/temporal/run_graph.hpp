// The states of a program and its moves, with all that fairness asks about. A run is a path through it.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "interleave/semantics/thread_moves.hpp"
#include "interleave/temporal/letter.hpp"

namespace riffle::temporal {

struct RunGraph {
  static constexpr std::size_t kStatesPerBlock = 128;

  struct Move {
    semantics::ThreadId thread = 0;
    std::size_t index = 0;
    semantics::SubjectSet writes = 0;
    bool spurious = false;
    bool halts = false;
    semantics::Rounds rounds;

    static Move of(semantics::ThreadId thread, std::size_t index, const semantics::Move& move) {
      return {thread, index, move.subjects, move.spurious, move.halts, move.rounds};
    }
    std::uint64_t hash() const { return model::hash_of(thread, index, writes, rounds); }
    auto operator<=>(const Move&) const = default;
  };
  struct Edge {
    std::uint32_t target = 0;
    std::uint32_t move = 0;
  };
  /// It has only the first threads. See `obliged_in` and `offered_in`.
  struct State {
    FewThreads obliged;            // weak fairness: the fair threads that are enabled
    FewThreads offered;            // strong fairness: those of them that can take the mutex that they wait for
    std::uint32_t first_edge = 0;  // in its block
    std::uint32_t edges = 0;
  };

  struct Fairness {
    ThreadSet obliged;
    ThreadSet offered;
  };

  ThreadSet obliged_in(std::size_t state) const {
    return wide.empty() ? ThreadSet(states[state].obliged) : wide[state].obliged;
  }
  ThreadSet offered_in(std::size_t state) const {
    return wide.empty() ? ThreadSet(states[state].offered) : wide[state].offered;
  }
  std::span<const Edge> edges_of(std::size_t state) const {
    return std::span(blocks[state / kStatesPerBlock]).subspan(states[state].first_edge, states[state].edges);
  }

  std::size_t starts = 0;  // the first states are the initial ones
  std::vector<State> states;
  std::vector<Fairness> wide;  // for each state, if there are more threads than it has room for
  std::vector<std::vector<Edge>> blocks;
  std::vector<Move> moves;
};

/// The counted loops that some moves go through.
class LoopTally {
 public:
  void add(const RunGraph::Move& move) {
    if (move.rounds != semantics::Rounds{}) rounds_[move.thread] |= move.rounds;
  }
  /// The loops that the move's thread goes round and never enters.
  std::uint64_t endless(const RunGraph::Move& move) const {
    return rounds_.contains(move.thread) ? rounds_.at(move.thread).endless() : 0;
  }
  bool any_endless() const {
    return std::ranges::any_of(rounds_, [](const auto& thread) { return thread.second.endless() != 0; });
  }

 private:
  std::map<semantics::ThreadId, semantics::Rounds> rounds_;
};

/// What one subject of a formula sees of the states.
struct Labelling {
  struct Label {
    std::optional<Letter> letter;  // empty until its objects exist
    bool doubtful = false;

    std::uint64_t hash() const { return model::hash_of(letter, doubtful); }
    auto operator<=>(const Label&) const = default;
  };

  semantics::SubjectSet subject = 0;
  std::vector<Label> labels;
  std::vector<std::uint32_t> of_state;
};

}  // namespace riffle::temporal
