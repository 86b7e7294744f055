// Turns what a backend finds into witnesses, by replaying its schedule against the semantics.
#pragma once

#include <functional>
#include <vector>

#include "interleave/search/plain_space.hpp"

namespace riffle::search {

struct Pick {
  semantics::ThreadId thread = 0;
  std::size_t move = 0;
  bool solo = false;  // nobody else can tell that it was made
};

/// Choices, not states: it means the same to every backend.
struct Schedule {
  std::size_t initial = 0;
  std::vector<Pick> picks;
};

/// Something found in a state.
struct Sighting {
  Concern concern;
  bool doubtful = false;
  std::string message;     // if empty, it is told from the state
  std::vector<Pick> last;  // moves from that state which show it: one that breaks a rule, or two that race
  semantics::ThreadSet stuck = 0;
};

class Recorder {
 public:
  Recorder(semantics::Semantics& semantics, std::vector<semantics::Assignments> initial, Exploration& exploration);

  const std::vector<semantics::Assignments>& initial_states() const { return initial_; }
  /// Whether a witness with this many moves would be better than the one at hand.
  bool wants(const Concern& concern, bool doubtful, std::size_t moves) const;
  void record(const Sighting& sighting, const Schedule& schedule);
  /// The steps of a schedule, and the state that it leads to.
  std::pair<std::vector<Step>, PlainSpace::State> replay(const Schedule& schedule);
  /// Whether every card has its counterexample, so that searching on can change nothing.
  bool done() const { return open_.empty(); }
  /// Ends the search once these have their witnesses.
  void only(std::set<Concern> concerns) { open_ = std::move(concerns); }
  bool open(const Concern& concern) const { return open_.contains(concern); }

 private:
  std::string describe(const Sighting& sighting, const PlainSpace::State& state, std::vector<Step>& steps);

  semantics::Semantics& semantics_;
  PlainSpace space_;
  std::vector<semantics::Assignments> initial_;
  Exploration& exploration_;
  std::map<Concern, std::size_t> lengths_;
  std::set<Concern> open_;
};

}  // namespace riffle::search
