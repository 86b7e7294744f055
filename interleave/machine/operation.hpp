// The interface between one thread's own computation and everything that threads share. A thread runs until it needs an
// Operation; the semantics performs that on a state, and resumes the thread with an Answer.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "interleave/model/approximation.hpp"
#include "interleave/model/hash.hpp"

namespace riffle::machine {

using LocalId = std::uint32_t;

/// Where a private object keeps the locks that its thread holds on it.
inline constexpr std::int64_t kHeldBase = std::int64_t{1} << 60;

inline const model::Narrower kTooManyKeys{
    "Keys", model::Reason::SeveralObjects,
    "More keys are used here than are modelled, and riffle itself goes up to {limit}. Give their number with "
    ".objects<N>() on the entry or the store; if they are one key, keep it in one variable.",
    model::kMaxRaised};

// A counter that starts from an unknown would otherwise never repeat a state.
inline const model::Wider kWidened{
    "Unknown values",
    "It branches on a value that counts the rounds of a loop with an unknown bound, or on long "
    "arithmetic that the solver was not given."};
inline const model::Wider kDeepTerm{
    "Unknown values", "It branches on a value that is more than {limit} steps of arithmetic from an unknown one.", 100};

/// A range of shared memory, and the memory order with which it is accessed.
struct Target {
  model::Value address;
  std::int64_t size = 0;
  model::Order order = model::Order::Plain;
};

namespace op {

/// The base of the operations that other threads can tell have happened, so that the search interleaves at them.
struct Visible {};

/// Answer: `data`, and the `loans` that it points to.
struct Read : Visible {
  Target target;
};
struct Write : Visible {
  Target target;
  model::Bytes data;
  bool by_unseen_code = false;
};
/// An atomic read-modify-write. Answer: the old `data`.
struct Update : Visible {
  Target target;
  model::Arithmetic operation = model::Arithmetic::Add;
  model::Bytes operand;
};
/// Answer: the old `data`, and whether it succeeded.
struct CompareExchange : Visible {
  Target target;
  model::Order failure_order = model::Order::Sequential;
  model::Value expected;
  model::Bytes desired;
  bool weak = false;
};
/// Adds one to a `calls` cell.
struct Count : Visible {
  Target target;
};
struct Fence : Visible {
  model::Order order = model::Order::Sequential;
};

/// An access that moves no data.
struct Touch : Visible {
  Target target;
  int flags = 0;  // model::kWrites and the like
};
/// Answer: -1, or the generation that the thread's own loans have and the one that they get, in one byte each.
struct ChangeLife : Visible {
  Target target;
  model::LifeEvent event = model::LifeEvent::Begin;
  std::int64_t from = 0;
  bool borrows = false;  // the thread has loans of its own from there, which may stay valid
};
/// Answer: the generation.
struct Lend : Visible {
  model::Value lender;
};
/// Checks a loan before it is used.
struct Redeem : Visible {
  model::Value lender;
  int generation = 0;
  model::Lending lending = model::Lending::InPlace;
  std::int64_t position = 0;
  std::optional<int> flags;  // as for Touch; none if it only serves as a position
};

struct Lock : Visible {
  model::Value mutex;
  model::LockMode mode = model::LockMode::Exclusive;
  bool no_reentry = false;  // locking it again is a gap, not a deadlock
};
/// Answer: whether it succeeded.
struct TryLock : Visible {
  model::Value mutex;
  model::LockMode mode = model::LockMode::Exclusive;
  bool may_fail_spuriously = false;
};
struct Unlock : Visible {
  model::Value mutex;
  model::LockMode mode = model::LockMode::Exclusive;
};
/// Joins the waiters of a condition variable.
struct Enqueue : Visible {
  model::Value queue;
};
/// Joins the waiters at an address if it holds the expected value, as a futex does. Answer: whether it did.
struct Park : Visible {
  Target target;
  model::Value expected;
};
/// Blocks until the thread is no longer among the waiters. Answer: 0 if it timed out.
struct Sleep : Visible {
  model::Value queue;
  bool timed = false;
  bool may_wake_spuriously = false;
};
struct Notify : Visible {
  model::Value queue;
  bool all = false;
};
/// Blocks until a word has some value, as a latch or a semaphore does.
struct Await : Visible {
  Target target;
  model::Awaited awaited = model::Awaited::Zero;
};
/// Takes the last place in a strand's queue.
struct LineUp : Visible {
  model::Value strand;
};

/// Answer: the new thread's handle.
struct Spawn : Visible {
  LocalId child = 0;
  bool detached = false;
  model::Value strand;             // whose queue the child joins; null for none
  bool in_unbounded_loop = false;  // one that counts up to an unknown
};
struct JoinTasks : Visible {};
/// Answer: whether the thread has ended.
struct Join : Visible {
  std::int64_t handle = 0;
  model::Joining joining = model::Joining::Frees;
};
struct Detach : Visible {
  std::int64_t handle = 0;
};
/// Time moves on, to at least `span` after `since`. Answer: the new time as `data`, and whether that can be.
struct Tick : Visible {
  model::Clock clock = model::Clock::Steady;
  std::optional<model::UnknownId> reading;  // none for the end of a sleep
  model::Value since;
  model::Value span;
};
struct Exit : Visible {};
struct Alone : Visible {};
struct Fail : Visible {
  std::string message;
  bool memory_error = false;
  bool doubtful = false;
};

/// An assumption is false, so the thread goes no further.
struct Abandon {
  std::optional<model::Gap> assumption;
  bool has_pass = false;  // its site counts as executed wherever the assumption is true
};
/// Answer: the thread's own handle.
struct Self {};
/// Answer: whether the thread holds it.
struct Holds {
  model::Value mutex;
};
/// Answer: the last Tick's time, as `data`.
struct Time {
  model::Clock clock = model::Clock::Steady;
};
/// Leaves out the values for which the condition is true. Answer: whether any are left.
struct Exclude {
  model::Value condition;
  std::optional<model::Gap> assumption;
};
/// The thread has met an approximation.
struct Note {
  model::Gap gap;
};
/// A case split on an unknown. Answer: the domain that it is left with.
struct Choose {
  enum class Topic : std::uint8_t { Value, Key, CatchClause };

  model::Value symbol;
  std::optional<model::Anchor> anchor;  // if other threads know it too
  std::optional<model::UnknownId> name;
  Topic topic = Topic::Value;  // for one with no name
  std::vector<model::DomainId> options;
  bool tests_count = false;  // it decides whether a counted loop goes on
  bool doubtful = false;     // it may contradict an earlier choice
  bool guesses = false;      // only the solver could tell whether it can go each way
  std::string why_wider;     // if the code may not produce all of its values
};
/// Makes an unknown one that all threads agree on. Answer: its variable, or -1 if there are too many.
struct Share {
  model::Value symbol;
  std::optional<model::UnknownId> name;
  model::DomainId values = 0;
  model::Provenance provenance = model::Provenance::Outside;
  bool doubtful = false;
};
/// Names an input of the thread's call, so that runs can be compared. Answer: whether it has a name, and that as
/// `data`.
struct Draw {
  model::UnknownId name = 0;
};

/// Makes private objects shared. Answer: a pointer to each, as `data`.
struct Publish {
  struct Object {
    std::uint32_t own_id = 0;
    model::ObjectId origin = 0;
    model::Bytes bytes;     // a Private pointer in here is an index into `objects`
    bool dated = false;     // its last write was among some earlier operation's `private_writes`
    bool has_twin = false;  // the thread has another of that origin
  };

  std::vector<Object> objects;
};
/// Asks which entry of a modelled map a key selects. In place of an unknown key stands the term for its index. Answer:
/// an index from `first` up to below `limit`.
struct SelectKey {
  model::ObjectId map_kind = 0;
  model::Value key;
  std::int64_t first = 0;
  std::int64_t limit = 0;
};
/// Without the solver: an unknown key that is no free choice has selected that entry.
struct ReportKey {
  model::ObjectId map_kind = 0;
  model::DomainId values = 0;
  std::int64_t index = 0;
  bool computed = false;  // its values do not tell which other keys it can equal
  bool counted = false;   // it steps on from shared state, so each use may get a new one
};
/// A counted loop starts, or goes round with its counter unknown.
struct Round {
  int loop = 0;
  bool first = false;
};
/// A long computation lets the search check its budgets.
struct Pause {};
struct End {
  model::Value result;
};

}  // namespace op

struct Operation {
  using Request = std::variant<op::Read, op::Write, op::Update, op::CompareExchange, op::Count, op::Fence, op::Lock,
                               op::TryLock, op::Unlock, op::Enqueue, op::Park, op::Sleep, op::Notify, op::Await,
                               op::LineUp, op::Spawn, op::JoinTasks, op::Join, op::Detach, op::Exit, op::Fail,
                               op::Abandon, op::Self, op::Holds, op::Note, op::Choose, op::Share, op::Publish,
                               op::SelectKey, op::Round, op::Pause, op::End, op::Touch, op::ChangeLife, op::Lend,
                               op::Redeem, op::Alone, op::Tick, op::Time, op::Exclude, op::ReportKey, op::Draw>;

  Request request = op::End{};
  model::SiteId site = 0;
  model::SiteId at = 0;  // the innermost site in the user's own code
  bool in_loop = false;
  bool may_idle = false;
  /// Under weak memory orders, if it `may_release`: the origins of the private objects that the thread has written
  /// since the last such operation.
  std::vector<model::ObjectId> private_writes;

  template <class... Kinds>
  bool is() const {
    return (std::holds_alternative<Kinds>(request) || ...);
  }
  template <class Kind>
  const Kind& as() const {
    return std::get<Kind>(request);
  }
  template <class Kind>
  const Kind* as_if() const {
    return std::get_if<Kind>(&request);
  }
  bool may_release() const {
    const auto writes_atomically = []<class Kind>(const Kind& one) {
      if constexpr (requires { one.target; } && !std::is_same_v<Kind, op::Read>)
        return one.target.order != model::Order::Plain;
      return false;
    };
    return is<op::Unlock, op::Spawn, op::Notify, op::Fence>() || std::visit(writes_atomically, request);
  }
  bool visible() const {
    return std::visit([]<class Kind>(const Kind&) { return std::is_base_of_v<op::Visible, Kind>; }, request);
  }
};

struct Answer {
  std::int64_t number = 0;
  model::Bytes data;
  std::vector<model::Bytes> loans;

  std::uint64_t hash() const { return model::hash_of(number, data.pieces(), loans.size()); }
  auto operator<=>(const Answer&) const = default;
};

}  // namespace riffle::machine
