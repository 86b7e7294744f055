// What a run has found out about its shared unknowns: a set of facts in a slot, sorted, so that the order in which
// threads found them does not tell states apart. An exact machine keeps them all in one slot, for the solver. Otherwise
// each fact is about one variable, and has a slot of its own, so that threads depend on fewer.
#pragma once

#include <functional>

#include "interleave/semantics/working_state.hpp"

namespace riffle::semantics {

class PathConditions {
 public:
  using Path = std::vector<solver::Fact>;

  PathConditions(machine::Machine& machine, Slots& slots, const std::function<void()>& check_budget);

  /// Of an exact machine.
  const Path& all(Reader& state) { return about(solver::Terms::kZero, state); }
  /// A superset, found without the solver.
  model::Domain values_of(const model::Anchor& anchor, Reader& state);
  solver::Feasible allows(const model::Anchor& anchor, const model::Domain& values, Reader& state);
  void narrow(const model::Anchor& anchor, const model::Domain& values, WorkingState& state);

  /// Empty if the value, which is known or an anchor, cannot be true, or cannot be false.
  std::optional<Case> case_of(const model::Value& truth, bool answer, Reader& state);
  /// Why a run that needs this answer may not be one of the code's.
  static std::optional<model::Gap> doubt_of(solver::Feasible feasible);
  static model::Domain values_meaning(bool truth);

  /// While a trace is told: the values of its unknowns. Those that it turns out to need are added.
  std::optional<solver::Assignment> shown_values;
  /// Known, if it is so or follows from `shown_values`.
  model::Value shown(const model::Value& value);

 private:
  SlotId slot_for(model::TermId term) { return slots_.of(SlotKey::Kind::Anchor, machine_.exact() ? 0 : term); }
  const Path& about(model::TermId term, Reader& state) { return paths_[slots_.value(state.get(slot_for(term))).bits]; }

  machine::Machine& machine_;
  Slots& slots_;
  const std::function<void()>& check_budget_;
  model::Interner<Path> paths_;
};

}  // namespace riffle::semantics
