// What a search found, in terms of the spec and the sources alone.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "interleave/model/model.hpp"
#include "interleave/ordering.hpp"
#include "interleave/thread_set.hpp"

namespace riffle {

/// A question that a card answers.
struct Concern {
  enum class Kind : std::uint8_t { Property, Race, Binding, Deadlock, Assertion, MemoryError, DataRace, Outcome };

  Kind kind = Kind::Property;
  int index = 0;  // of the property, the cell or the handler
  /// Under `scan_rules`, each cause gets a counterexample of its own.
  std::string cause;

  Concern of_any_cause() const { return {kind, index}; }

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
  Free,
  Destroy,
  Invalidate,
  Fail,
  Exit,
  End,
};

/// The note of a Blocked step whose thread keeps moving.
inline constexpr const char* kLoopsForEver = "loops for ever";
/// The note of a write that stands for what unseen code may do.
inline constexpr const char* kByUnseenCode = "by a function with no body";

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
  bool in_cycle = false;  // of a lasso
  bool minor = false;     // a library call's bookkeeping, which another step of that call stands for
  bool widens = false;    // from here on the run may not be one of the code's, as `note` says
  bool unsolved = false;  // that is because the solver gave up
  bool doubtful = false;  // it is a choice that may not agree with earlier ones
  bool guesses = false;   // it is a choice that only the solver could show to be possible
  /// It reads a write that is not the latest, or puts its own before that. So it leaves the latest value as it is.
  bool lags = false;
  std::optional<std::size_t> missed;  // in a card's trace: the step that made that latest write
  /// What `before` and `after` show, where that depends on the run's unknowns.
  std::array<std::optional<model::Anchor>, 2> terms;
  model::ValueType type;  // of those

  // For checking the trace rather than showing it.
  std::int64_t location = -1;  // equal where the same state or mutex is meant
  bool declared = false;
  bool exact = true;      // `before` and `after` are known values
  bool shared = false;    // of a lock
  bool atomic = false;    // of an access
  bool on_mutex = false;  // of a thread that is blocked
  int peer = -1;          // the thread that is spawned or joined

  model::Order order = model::Order::Plain;  // only in a search that follows the memory model

  bool marks_only() const { return primitive == Primitive::Start || (primitive == Primitive::End && note.empty()); }
  bool ends_a_life() const {
    using enum Primitive;
    return primitive == Free || primitive == Destroy || primitive == Invalidate;
  }
  bool writes() const {
    using enum Primitive;
    return primitive == Write || primitive == Update || primitive == CompareExchange || primitive == Call;
  }
  bool operator==(const Step&) const = default;
};

/// Three steps of a trace, by their index.
struct StaleRead {
  std::size_t read = 0;
  std::size_t overtaken_by = 0;  // another handler's write, or its read of the same value
  std::size_t used_by = 0;
};

/// Two steps of one thread that others should not be able to come between.
struct Stretch {
  Step from;
  Step to;
  Location suspends_at;         // if it does, on the way
  std::set<std::string> locks;  // that it takes on the way
};

/// A change to the code against a memory error or a data race.
struct Remedy {
  enum class Kind : std::uint8_t {
    KeepLock,      // which is released at `from`, until the use at `to`
    CopyOwner,     // the shared_ptr, before the unlock at `from`, and keep the copy until the use at `to`
    TakeLock,      // for the access at `from`; a new mutex if none is named
    LockForWrite,  // the write at `from` holds it only shared
    OneSection,    // from the read at `from` to the use at `to`
    JoinEarlier,   // the thread that starts at `from`, before the death at `to`
    Join,          // the same, where nothing joins it yet
  };

  Kind kind = Kind::KeepLock;
  Location from;
  Location to;
  std::string mutex;
  std::string subject;  // what is accessed, or dies

  bool operator==(const Remedy&) const = default;
};

struct Repair {
  std::vector<Stretch> stretches;
  std::vector<Remedy> remedies;
  std::vector<StrongerOrder> orders;
  bool checked = false;  // a whole search with the stretches atomic, or the other changes made, finds nothing
};

/// Two accesses that can be next in one state.
struct Race {
  struct Mutex {
    std::string name;
    std::pair<model::ObjectId, std::int64_t> address;
    bool shared = false;

    auto operator<=>(const Mutex&) const = default;
  };
  struct Side {
    Location at;
    bool writes = false;
    bool dies = false;
    std::vector<Mutex> held;
    std::string missing_guard;
    bool is_locked = false;  // by one of those, a spinlock or a strand

    auto operator<=>(const Side&) const = default;
  };

  std::string field;
  model::ObjectId object = 0;
  std::array<Side, 2> sides;

  auto operator<=>(const Race&) const = default;
};

struct Witness {
  std::string message;
  std::vector<Step> steps;
  bool doubtful = false;   // it rests on guesses that may not agree
  bool excusable = false;  // under `scan_rules`: the callers may be to blame
  /// The field that races, or what differs from every serial outcome.
  std::vector<std::string> subjects;
  bool weak = false;  // only the search that follows the memory model has found it

  bool unconfirmed() const { return doubtful || std::ranges::any_of(steps, &Step::guesses); }
};

enum class Bound : std::uint8_t { None, Constraint, MaxOps, MaxStates, Memory, Time, Violation, Interrupt };

/// Whether the search has seen all that the spec asks for.
constexpr bool is_complete(Bound bound) { return bound == Bound::None || bound == Bound::Constraint; }
constexpr bool is_budget(Bound bound) {
  return !is_complete(bound) && bound != Bound::MaxOps && bound != Bound::Violation;
}

/// For coverage: the operation that a move begins with. Site 0 is a handler's start.
struct OperationKey {
  int handler = -1;
  model::SiteId site = 0;
  model::SiteId at = 0;
  std::uint64_t properties = 0;  // those whose cells it writes

  auto operator<=>(const OperationKey&) const = default;
};

struct Counts {
  std::uint64_t enabled = 0;
  std::uint64_t ran = 0;
  std::uint64_t successors = 0;

  Counts& operator+=(const Counts& more) {
    enabled += more.enabled;
    ran += more.ran;
    successors += more.successors;
    return *this;
  }
};

struct TemporalSearch {
  bool finished = false;
  bool automaton_too_large = false;
  std::uint64_t triggered = 0;  // of a leads_to: the cases whose trigger is true somewhere, one bit each
  std::uint64_t awaited = 0;    // and those whose response is false somewhere
  std::uint64_t automaton_states = 0;
  std::uint64_t product_states = 0;
};

struct Exploration {
  std::uint64_t states = 0;
  std::uint64_t transitions = 0;
  std::uint64_t truncated = 0;
  std::optional<double> interleavings;
  Bound bounded_by = Bound::None;
  /// Counterexamples, and for `reachable` the witness.
  std::map<Concern, Witness> witnesses;
  std::map<OperationKey, Counts> operations;
  std::map<int, TemporalSearch> temporal;  // by property
  Bound temporal_bounded_by = Bound::None;
  std::uint64_t held_back = 0;  // states that a constraint kept the search from leaving

  /// Of the witnesses of all its causes, the one that a card shows. Null if there is none.
  const std::pair<const Concern, Witness>* best_of(const Concern& concern) const {
    const auto rank = [](const Witness& one) { return std::tuple(one.doubtful, one.excusable, one.steps.size()); };
    const std::pair<const Concern, Witness>* best = nullptr;
    for (auto at = witnesses.lower_bound(concern); at != witnesses.end() && at->first.of_any_cause() == concern; ++at) {
      if (!best || rank(at->second) < rank(best->second)) best = &*at;
    }
    return best;
  }
};

/// The values that a cell has had in any run. Kept for enums, and for the cells of invariants. An absent value is
/// kAbsentWord.
struct CellHistory {
  std::set<std::int64_t> initial;
  std::map<std::pair<std::int64_t, std::int64_t>, bool> changes;  // and whether no `step` property objected
  bool overflowed = false;
};

/// An assumption has ended a thread's run.
struct Drop {
  int thread = 0;
  model::SiteId site = 0;
  model::SiteId at = 0;
  bool tested = false;  // the site counts as executed wherever the assumption is true

  auto operator<=>(const Drop&) const = default;
};

/// What the semantics noticed on the way, whichever state it was in.
struct Observations {
  std::set<model::Gap> gaps;
  /// For what is searched only under sequential consistency: temporal properties, and most hints.
  std::set<model::Gap> weak_orders;
  std::set<model::SiteId> executed;
  std::set<int> started;              // handlers
  std::map<int, Location> supplied;   // handlers whose row stood in for a write
  std::set<int> tested;               // properties
  std::map<int, std::string> broken;  // callables that gave no answer, and why
  std::set<std::string> assumptions;
  std::set<std::string> racing;  // the fields that have a data race
  std::set<Race> races;          // none if some are only hidden by weak atomics
  std::set<Drop> drops;
  ThreadSet ended;                                  // the threads that have ended in some run
  ThreadSet looped;                                 // the threads that have blocked, or acted in a loop
  bool guessed = false;                             // about a value that the solver could follow
  std::string doubt_of_setup;                       // why a starting state may not be one of the code's
  std::map<int, CellHistory> histories;             // by cell
  std::map<int, std::set<std::int64_t>> arguments;  // the values acted on, by unknown
  std::set<int> loose_terminals;       // `terminal` predicates that are true of a state that is not quiescent
  std::set<int> never_at_risk;         // invariants that no state was one write from breaking
  std::set<std::string> holding_back;  // the constraints that have held a state back
  std::map<int, model::Gap> unjudged;  // properties whose cells do not go together
};

struct Findings {
  Exploration capture;
  /// Only searched where it can differ from `capture`: every atomic-steps run is a read-capture run.
  std::optional<Exploration> atomic_steps;
  Observations observed;
  std::map<Concern, Repair> repairs;
  std::optional<Witness> acausal;
  std::size_t schedules_checked = 0;
};

}  // namespace riffle
