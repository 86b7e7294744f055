// Turns what a backend finds into witnesses, by replaying its schedule against the semantics.
#pragma once

#include <vector>

#include "interleave/search/inspector.hpp"
#include "interleave/search/plain_space.hpp"

namespace riffle::search {

/// Choices, not states: it means the same to every backend.
struct Schedule {
  std::size_t initial = 0;
  std::vector<Pick> picks;
};

class Recorder {
 public:
  Recorder(semantics::Semantics& semantics, std::vector<semantics::Assignments> initial, Exploration& exploration);

  const std::vector<semantics::Assignments>& initial_states() const { return initial_; }
  StateTests state_tests() const;
  /// Whether a witness with this many moves would be better than the one at hand.
  bool wants(const Concern& concern, bool doubtful, std::size_t moves) const;
  /// The schedule ends in a state that has a finding of this concern. Unless it is known to be a shortest one, the
  /// moves that it can do without are left out.
  void record(const Concern& concern, Schedule schedule, bool shortest);
  void keep(const Concern& concern, Witness witness, std::size_t moves);
  /// Whether every card has its counterexample, so that searching on can change nothing. A search that has widened
  /// can only prove, so any one ends that.
  bool done() const;
  /// Ends the search once these have firm witnesses, but keeps any others that it meets.
  void stop_after(std::set<Concern> concerns) { enough_ = std::move(concerns); }
  /// Ends the search once these have their witnesses.
  void only(std::set<Concern> concerns) {
    open_ = std::move(concerns);
    names_all_races_ = false;
  }

 private:
  /// The state that a schedule leads to, if it is one that the semantics allows.
  std::optional<PlainSpace::State> replay(const Schedule& schedule, std::vector<Step>* steps = nullptr);
  std::optional<Finding> finding_after(const Schedule& schedule, const Concern& concern);
  void shrink(Schedule& schedule, Finding& finding);
  /// `state` becomes the one after the finding's last moves.
  Witness tell(const Schedule& schedule, const Finding& finding, PlainSpace::State& state);
  std::string describe(const Finding& finding, const PlainSpace::State& state, std::vector<Step>& steps);

  semantics::Semantics& semantics_;
  PlainSpace space_;
  std::vector<semantics::Assignments> initial_;
  Exploration& exploration_;
  std::map<Concern, std::size_t> lengths_;
  std::set<Concern> open_;
  std::set<Concern> enough_;
  bool names_all_races_ = semantics_.model().checks_memory();
  StateTests tests_;  // all of them
};

}  // namespace riffle::search
