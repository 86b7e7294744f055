// Decides `leads_to` and `ltl`, on a sweep of its own that leaves no state out: the reductions keep no fair cycles.
//
//   formula -> terms -> automaton -+
//                                  +-> product -> fair_cycle -> lasso -> witness
//   sweep -> graph_builder --------+
#pragma once

#include "interleave/search/sweep.hpp"
#include "interleave/temporal/run_graph.hpp"

namespace riffle::temporal {

class Liveness {
 public:
  Liveness(semantics::Semantics& semantics, search::Recorder& recorder, search::Budget& budget,
           Exploration& exploration, std::size_t jobs);

  /// Sweeps on to about this many states, and looks for cycles among them. Throws OutOfBudget and semantics::Restart.
  void search(std::uint64_t states);
  bool finished() const { return finished_; }

 private:
  bool open(int property) const;
  void judge(int property, const RunGraph& graph);

  Exploration& exploration_;
  search::Crew crew_;
  search::PackedSpace space_;
  search::Symmetry no_symmetry_;
  search::Workbench bench_;
  search::Sweep sweep_;
  bool finished_ = false;
};

}  // namespace riffle::temporal
