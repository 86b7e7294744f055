// What a search found, in terms of the spec and the sources alone.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "interleave/model/model.hpp"

namespace riffle {

/// A question that a card answers.
struct Concern {
  enum class Kind : std::uint8_t { Property, Race, Binding, Deadlock, Assertion };

  Kind kind = Kind::Property;
  int index = 0;  // of the property, the cell or the handler

  auto operator<=>(const Concern&) const = default;
};

enum class Primitive : std::uint8_t {
  Start,
  Read,
  Write,
  Update,
  CompareExchange,
  Call,
  Fence,
  Lock,
  Unlock,
  Wait,
  Wake,
  Notify,
  Await,
  Enter,
  Suspend,
  Spawn,
  Join,
  Detach,
  Choose,
  Blocked,
  Fail,
  Exit,
  End,
};

struct Step {
  Primitive primitive = Primitive::Read;
  int op = 0;
  int thread = 0;
  int handler = 0;
  int instance = 0;
  std::string task;  // for a thread that the instance started, such as "task 1"
  Location at;
  std::string cell;
  std::string before;
  std::string after;
  std::string note;

  // For checking the trace rather than showing it.
  std::int64_t location = -1;  // equal where the same state or mutex is meant
  bool declared = false;
  bool exact = true;    // `before` and `after` are known values
  bool shared = false;  // of a lock
  int peer = -1;        // the thread that is spawned or joined

  bool writes() const { return primitive >= Primitive::Write && primitive <= Primitive::Call; }
};

struct Witness {
  std::string message;
  std::vector<Step> steps;
  bool doubtful = false;  // it rests on guesses that may not agree
};

enum class Bound : std::uint8_t { None, MaxOps, MaxStates, Memory, Time, Violation, Interrupt };

constexpr bool is_budget(Bound bound) {
  return bound != Bound::None && bound != Bound::MaxOps && bound != Bound::Violation;
}

struct Exploration {
  std::uint64_t states = 0;
  std::uint64_t transitions = 0;
  std::uint64_t truncated = 0;
  std::optional<double> interleavings;
  Bound bounded_by = Bound::None;
  /// Counterexamples, and for `reachable` the witness.
  std::map<Concern, Witness> witnesses;
};

/// What the semantics noticed on the way, whichever state it was in.
struct Observations {
  std::set<model::Gap> gaps;
  std::set<model::SiteId> executed;
  std::set<int> started;              // handlers
  std::map<int, Location> supplied;   // handlers whose row stood in for a write
  std::set<int> tested;               // properties
  std::map<int, std::string> broken;  // callables that gave no answer, and why
  std::set<std::string> assumptions;
};

struct Findings {
  Exploration capture;
  /// Only searched where it can differ from `capture`: every atomic-steps run is a read-capture run.
  std::optional<Exploration> atomic_steps;
  Observations observed;
  std::optional<Witness> acausal;
  std::size_t schedules_checked = 0;
};

}  // namespace riffle
