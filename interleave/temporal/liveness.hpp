// Decides `leads_to` and `ltl` by the automata-theoretic method (Vardi and Wolper, 1986): a counterexample is a fair
// cycle in the product of the state graph and an automaton for the negated formula. It has an unreduced sweep of its
// own, since the reductions do not preserve fair cycles.
//
//   formula -> terms -> automaton -+
//                                  +-> product -> fair_cycle -> lasso -> witness
//   sweep -> graph_builder --------+
#pragma once

#include "interleave/search/sweep.hpp"
#include "interleave/temporal/product.hpp"

namespace riffle::temporal {

class LivenessChecker {
 public:
  LivenessChecker(semantics::Semantics& semantics, search::Recorder& recorder, search::Budget& budget,
                  Exploration& exploration, std::size_t jobs);

  /// Sweeps on to about this many states, and looks for cycles among them. Throws OutOfBudget and semantics::Restart.
  void search(std::uint64_t states);
  bool finished() const { return finished_; }

 private:
  bool open(int property) const;
  void judge(int property, const RunGraph& graph);
  /// Records one if the product has a fair cycle. Gives the size of the product.
  std::uint64_t find_lasso(int subject, Product& product);

  Exploration& exploration_;
  search::ThreadPool pool_;
  search::PackedSpace space_;
  search::Symmetry no_symmetry_;
  search::SearchContext context_;
  search::Sweep sweep_;
  bool finished_ = false;
};

}  // namespace riffle::temporal
