// The synchronous product of the state graph and the automaton.
//
// The automaton steps only at writes of the formula's cells. At any point the product may guess that no more will come,
// if the automaton accepts the last letter repeated; it is then *frozen*, and makes only the other moves.
#pragma once

#include <vector>

#include "interleave/temporal/automaton.hpp"
#include "interleave/temporal/run_graph.hpp"

namespace riffle::temporal {

struct Node {
  /// A layer is the automaton's part of a node: that the formula's objects do not exist yet, that it is frozen, or its
  /// state, counted from kFirstState.
  static constexpr std::uint32_t kUnborn = 0;
  static constexpr std::uint32_t kFrozen = 1;
  static constexpr std::uint32_t kFirstState = 2;

  std::uint32_t state = 0;
  std::uint32_t layer = 0;

  std::uint64_t key() const { return std::uint64_t{layer} << 32 | state; }
  bool operator==(const Node&) const = default;
};

struct Arc {
  Node target;
  const RunGraph::Move* move = nullptr;  // null where it freezes
  bool steps = false;                    // whether the automaton takes a step too
  Delays delays = 0;
};

/// Nodes, and the moves among them that a cycle may take.
struct Region {
  std::vector<Node> nodes;
  std::vector<LoopTally> exclusions;  // of the loops that are endless there

  bool allows(const Arc& arc) const {
    const auto excludes = [&](const LoopTally& tally) {
      return (tally.endless(*arc.move) & arc.move->rounds.continued) != 0;
    };
    return !arc.move || !(arc.move->spurious || arc.move->halts || std::ranges::any_of(exclusions, excludes));
  }
};

class Product {
 public:
  Product(const RunGraph& graph, const Labelling& labelling, Automaton& automaton)
      : graph_(graph), labelling_(labelling), automaton_(automaton) {}

  const RunGraph& graph() const { return graph_; }
  bool doubtful(Node node) const { return labelling_.labels[labelling_.of_state[node.state]].doubtful; }

  std::vector<Node> starts() {
    std::vector<Node> all;
    for (std::uint32_t state = 0; state < graph_.starts; ++state) {
      for (const Automaton::Step& step : row(Node::kUnborn, state).steps) all.push_back({state, step.state});
    }
    return all;
  }

  /// A move that ends the run is only made when frozen, and leads nowhere else.
  template <class Visit>
  void for_each_arc(Node from, Visit visit) {
    if (from.layer >= Node::kFirstState && row(from.layer, from.state).may_freeze)
      visit(Arc{{from.state, Node::kFrozen}});
    for (const RunGraph::Edge& edge : graph_.edges_of(from.state)) {
      const RunGraph::Move& move = graph_.moves[edge.move];
      if (move.halts && from.layer != Node::kFrozen) continue;
      if ((move.writes & labelling_.subject) == 0) {
        visit(Arc{{edge.target, from.layer}, &move});
      } else if (from.layer != Node::kFrozen) {
        for (const Automaton::Step& step : row(from.layer, edge.target).steps)
          visit(Arc{{edge.target, step.state}, &move, from.layer != Node::kUnborn, step.delays});
      }
    }
  }

 private:
  struct Row {
    bool known = false;
    bool may_freeze = false;
    std::vector<Automaton::Step> steps;  // to layers
  };

  const Row& row(std::uint32_t layer, std::uint32_t state) {
    const bool known = layer < rows_.size() && rows_[layer][labelling_.of_state[state]].known;
    return known ? rows_[layer][labelling_.of_state[state]] : add_row(layer, state);
  }

  [[gnu::noinline]] const Row& add_row(std::uint32_t layer, std::uint32_t state) {
    if (layer >= rows_.size()) rows_.resize(layer + 1, std::vector<Row>(labelling_.labels.size()));
    Row& found = rows_[layer][labelling_.of_state[state]];
    found.known = true;
    const std::optional<Letter> letter = labelling_.labels[labelling_.of_state[state]].letter;
    if (!letter) {
      found.steps.resize(layer == Node::kUnborn ? 1 : 0);
      return found;
    }
    const std::uint32_t from = layer == Node::kUnborn ? Automaton::kStart : layer - Node::kFirstState;
    found.may_freeze = automaton_.accepts_repeated(from, *letter);
    found.steps = automaton_.steps(from, *letter);
    for (Automaton::Step& step : found.steps) step.state += Node::kFirstState;
    return found;
  }

  const RunGraph& graph_;
  const Labelling& labelling_;
  Automaton& automaton_;
  std::vector<std::vector<Row>> rows_;  // for each layer, and each label
};

}  // namespace riffle::temporal
