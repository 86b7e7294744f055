// `serializable`: the outcomes of the serial runs, and whether that of another run is among them.
//
// An outcome is the shared state and the results of the calls, as terms over the run's inputs. Inputs have the same
// names in every run. So a run is at fault if, for some values that its path condition allows, no serial run has both
// its path condition true and an equal outcome.
#pragma once

#include <map>
#include <set>

#include "interleave/semantics/thread_moves.hpp"

namespace riffle::semantics {

class Semantics;

class Outcomes {
 public:
  explicit Outcomes(Semantics& semantics) : semantics_(semantics) {}

  /// What lies there in any object of its kind is no part of an outcome, as a reference count is not.
  void leave_out(const Slot& slot);
  /// These take a state in which all calls have ended, and no thread has anything left to do.
  void add_serial(Reader& state);
  /// Empty if it has a serial outcome.
  std::optional<Case> fault_of(Reader& state);
  /// The names of what differs from the nearest serial outcome, with the values that a trace shows.
  std::vector<std::string> differences(Reader& state);
  /// The handlers that were called at once.
  std::vector<int> calls_of(Reader& state);

 private:
  struct Object {
    model::ObjectId origin = 0;
    model::Bytes bytes;  // a pointer to an object that was made is to its number among those

    auto operator<=>(const Object&) const = default;
  };
  /// Objects in the order in which pointers lead to them, so that their own numbers play no part.
  using Graph = std::vector<Object>;
  struct Result {
    int handler = 0;
    bool counts = false;
    Graph value;

    auto operator<=>(const Result&) const = default;
  };
  struct Outcome {
    Graph state;
    std::vector<Result> results;
    int threads = 0;  // that the code has started, and that have not ended
    std::vector<solver::Fact> facts;

    auto operator<=>(const Outcome&) const = default;
  };
  using Numbers = std::map<model::ObjectId, model::ObjectId>;
  class Comparison;

  Graph graph_from(Graph roots, Numbers& numbers, Reader& state);
  Outcome outcome_of(Reader& state);
  /// The serial outcomes of its calls, or of fewer if those left out wrote nothing.
  std::vector<const Outcome*> rivals_of(const Outcome& outcome) const;

  Semantics& semantics_;
  std::set<std::pair<model::ObjectId, std::int64_t>> left_out_;
  std::map<std::vector<int>, std::set<Outcome>> serial_;  // by the handlers that were called
};

}  // namespace riffle::semantics
