// A thread as a pure, resumable function: start -> Local, pending(Local) -> Operation,
// advance(Local, Answer) -> Local. Equal Locals get equal ids, and every step is computed once.
//
// No step depends on another thread's: the machine's tables only give equal things equal numbers, or record coverage.
#pragma once

#include <deque>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <unordered_map>

#include "interleave/machine/live_registers.hpp"
#include "interleave/machine/local.hpp"
#include "interleave/machine/operation.hpp"
#include "interleave/model/interner.hpp"
#include "interleave/solver/solver.hpp"

namespace riffle::machine {

/// How a thread treats arithmetic on unknown values.
enum class Precision : std::uint8_t {
  Intervals,  // a test that is not against a constant is a guess
  Exact,      // the solver decides it
};

class Machine {
 public:
  explicit Machine(const model::Model& model, Precision precision = Precision::Intervals);

  /// `earlier` is how the same thread ended its last request, if it has thread_local variables to keep.
  LocalId start(int handler, model::FunctionId function, std::span<const std::int64_t> arguments,
                std::optional<LocalId> earlier = std::nullopt);
  bool has_thread_locals(LocalId local) const { return entries_[local].has_thread_locals; }
  /// Starts a predicate or a row, on known values and anchors.
  LocalId call(model::FunctionId function, std::span<const model::Value> inputs);
  const Operation& pending(LocalId local) const { return entries_[local].operation; }
  LocalId advance(LocalId local, const Answer& answer);

  /// Whether the thread stands at a write whose operands are known values or shared pointers.
  bool is_separable(LocalId local) const { return entries_[local].separable; }
  /// The first Local that differs from this one only in the operands of that write. The two advance alike, if their
  /// bare operations do.
  LocalId continuation(LocalId local) const { return entries_[local].continuation; }
  /// For a separable one: a thread that has the same operation pending, and nothing else. It advances to a Pause that
  /// stands for the answer.
  LocalId bare_operation(LocalId local);

  /// The id of an object once shared: the `ordinal`th that `thread` has shared of those born at `origin`.
  model::ObjectId shared_id(model::ObjectId origin, int thread, std::int64_t ordinal);
  /// The model's object, or the place that made it.
  model::ObjectId origin(model::ObjectId shared) const;

  /// The thread that shared an object, if one did.
  std::optional<int> maker(model::ObjectId shared) const;

  /// For coverage, the sites that ran without an operation: the stores that have gone to an object that was not shared,
  /// and the preconditions that have been true.
  const std::set<model::SiteId>& ran_unseen() const { return ran_unseen_; }

  const model::Model& model() const { return model_; }
  const LiveRegisters& live_registers(model::FunctionId function);
  /// Whether the memory model could allow more than the interleavings.
  bool has_weak_orders() const { return has_weak_orders_; }
  bool exact() const { return precision_ == Precision::Exact; }
  model::Interner<model::Domain>& domains() { return domains_; }
  solver::Terms& terms() { return terms_; }
  solver::Solver& solver() { return solver_; }
  /// Number 0 is that of an object to which nothing has happened.
  model::Interner<model::Life>& lives() { return lives_; }

 private:
  friend class Interpreter;

  struct Entry {
    std::string packed;     // the Local, and a letter for its kind
    std::string described;  // the same after it was asked for its operation, if that has changed it
    Operation operation;
    LocalId continuation = 0;
    bool has_thread_locals = false;
    bool separable = false;
    bool bare = false;

    Local local() const { return Local::unpack(described.empty() ? packed : described); }
  };

  struct Step {
    LocalId from = 0;
    std::uint32_t answer = 0;
    LocalId to = 0;
  };

  LocalId run(Local local, const Operation* asked = nullptr, const Answer* answer = nullptr);
  void canonicalize(Local& local);
  /// The entry with these bytes. If it is new, `describe` fills it in.
  template <class Describe>
  LocalId intern(std::string packed, Describe describe);
  bool has_plain_operands(const Local& local) const;
  LocalId continuation_of(Local& local, LocalId id);
  model::Value token_of(std::string letters);
  /// From there to the end of the text, if the address is in one that is known.
  std::optional<std::string_view> letters_at(const model::Value& address) const;

  const model::Model& model_;
  Precision precision_;
  bool selects_keys_;
  bool has_weak_orders_;
  std::deque<Entry> entries_;
  model::HashIndex entry_index_;
  std::unordered_map<std::string, LocalId> continuations_;
  model::Interner<Answer> answers_;
  std::deque<Step> steps_;
  model::HashIndex step_index_;
  std::vector<std::optional<LiveRegisters>> live_registers_;
  std::set<model::SiteId> ran_unseen_;
  model::Interner<model::Domain> domains_;
  solver::Terms terms_{domains_, exact()};
  solver::Solver solver_{terms_};
  model::Interner<model::Life> lives_;
  model::Interner<std::tuple<model::ObjectId, int, std::int64_t>> made_;
  model::Interner<std::vector<std::int64_t>> paths_;
  std::unordered_map<std::int64_t, std::string> texts_;  // by token
};

}  // namespace riffle::machine
