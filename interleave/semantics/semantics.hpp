// What each operation does and who may run: every rule about shared state, written once for all backends.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "interleave/semantics/cells.hpp"
#include "interleave/semantics/monitor.hpp"
#include "interleave/semantics/outcomes.hpp"
#include "interleave/semantics/program_order.hpp"
#include "interleave/semantics/racing_fields.hpp"
#include "interleave/semantics/weak_slot.hpp"

namespace riffle::semantics {

/// Once a thread has performed `first`, nobody else runs for as long as its next operation is one of `later`.
struct AtomicStretch {
  using Point = std::pair<int, Location>;  // an operation's number, and the user's line that it is reached from

  Point first;
  Point last;
  std::set<Point> later;

  bool operator==(const AtomicStretch&) const = default;
};

/// A Remedy as the executor applies it, to see whether it helps. Its locations have no column.
struct Patch {
  Remedy::Kind kind = Remedy::Kind::KeepLock;
  int handler = 0;  // whose code it changes; for a join, whose tasks are joined
  Location line;
  std::set<Location> beyond;  // the lines that end the critical section
  std::set<Location> deaths;  // the lines whose deaths a copied owner puts off
  Address mutex;              // that is taken
  bool own_tasks = false;     // only those of the joining instance are joined
};

struct Rules {
  bool atomic_steps = false;
  std::optional<std::int64_t> max_ops;
  std::vector<AtomicStretch> stretches;
  MemoryModel memory = MemoryModel::Sequential;
  bool keeps_histories_short = false;       // a run ends where one grows long
  std::map<Ordering, model::Order> orders;  // that take the place of weaker ones
  std::vector<Patch> patches;
  /// A handler starts only when each one that has started has ended or waits for a condition.
  bool serial = false;
};

/// Who a thread is. Its number stays the same in every state.
struct Identity {
  static constexpr int kPooled = -1;
  /// In a Finished slot, in place of a handler.
  static constexpr int kFirstCall = -2;

  int handler = kPooled;
  int instance = 0;
  ThreadId parent = -1;  // for a thread that was started: the instance whose work it does
  int child = 0;
};

/// One thread's part of a state: where it is, what it holds, and what the monitors remember about it.
struct Record {
  enum class Phase : std::uint8_t { Absent, Waiting, Running };

  /// The value of a cell that the handler last read or wrote, to which its row is applied.
  struct Capture {
    int instance = 0;
    Reading value;
    bool written = false;

    auto operator<=>(const Capture&) const = default;
  };

  Phase phase = Phase::Absent;
  int handler = 0;
  machine::LocalId local = 0;
  /// The distinct ways in which a worker's requests have left its thread_local variables; the last is current.
  std::vector<machine::LocalId> earlier;
  std::vector<SlotId> locks;   // a data slot here is a spinlock
  std::vector<SlotId> shared;  // those of them that others may hold too

  std::vector<SlotId> released;  // for `memory-safe`: the mutexes that it has unlocked, and so no caller holds
  bool alone = false;            // it is set-up, and nobody else runs
  bool has_company = false;      // it is set-up, and has started a thread

  // monitors/rows.cpp
  std::vector<Capture> captures;
  bool chose = false;  // it has made a free choice
  // monitors/races.cpp
  std::vector<int> last_read;  // the instances that it has read and not written since
  // monitors/properties.cpp
  PropertySet mid_update = 0;  // invariants of which it has changed a cell, in the critical section that it is in
  // monitors/constraints.cpp
  PropertySet crossed = 0;  // constraints that its writes have left false, since its last unlock or wait
  // monitors/writes.cpp
  bool wrote = false;
  // monitors/objects.cpp
  std::vector<std::pair<model::ObjectId, model::PathId>> paths;  // by which it has reached the objects of each class

  std::uint64_t hash() const {
    std::uint64_t all = model::hash_of(phase, handler, local, locks, released, last_read, mid_update, paths);
    for (const Capture& capture : captures) all = model::hash_of(all, capture.value.word);
    return all;
  }
  auto operator<=>(const Record&) const = default;
};

/// A mutex or a strand, as one thread holds it.
struct Hold {
  SlotId lock = 0;
  bool shared = false;

  auto operator<=>(const Hold&) const = default;
};

/// Any member that is not const may add a refinement and throw Restart.
class Semantics {
 public:
  /// Runs set-up, unless that starts threads. What set-up shares is named after it in any case.
  static constexpr ThreadId kSetupThread = spec::kMaxThreads;

  Semantics(machine::Machine& machine, Refinements& refinements, Rules rules);

  /// Each differs from the defaults by these assignments.
  std::vector<Assignments> initial_states();
  /// The thread's enabled moves. A pure function of the slots that it reads.
  ThreadMoves moves_of(ThreadId thread, Reader& state, bool narrate = false);

  /// How two threads' next accesses race, if they do.
  std::vector<Event> race(const Access& first, const Access& second, bool doubtful);
  /// Whether `race` could tell or note anything. Safe from many threads.
  bool may_race(const Access& first, const Access& second) const;
  bool doubtful(Reader& state) { return state.get(doubt_) != 0; }

  const Record& record(Content content) const { return records_[content]; }
  const Record& record(ThreadId thread, Reader& state) { return records_[state.get(thread_slot(thread))]; }
  void set_record(ThreadId thread, WorkingState& state, const Record& record) {
    state.set(thread_slot(thread), records_.intern(record));
  }
  /// The same for all records that go on alike once their next operation has had the same effect. See
  /// Machine::continuation.
  Content continuation(Content content);
  /// A record that only performs this one's next operation, and then stops with the answer. Empty unless the rest of
  /// the move depends on nothing but that effect, the continuation, and what it reads itself.
  std::optional<Content> bare_operation(Content content);
  /// Whether set-up, which runs alone, must let others run before its next operation.
  bool ends_solitude(const Record& record) const;
  /// Whether it must move in the end if it stays able to.
  bool fair(ThreadId thread, const Record& record) const;
  OperationKey operation_of(ThreadId thread, const Record& record, const ThreadMoves& thread_moves) const;
  std::vector<Hold> held(const Record& record) const;
  /// The locks that count for an access. A spinlock only guards plain data, where a thread that ignores it is a race.
  std::vector<SlotId> locks_guarding(const Record& record, bool atomic) const;
  /// The lock that the next step takes, if it waits for as long as it cannot.
  std::optional<Hold> awaited(const Record& record);

  int threads() const { return static_cast<int>(identities_.size()); }
  /// No run has more threads. A move that looks at all of them reads a slot for each of these, so that it stays right
  /// as a memo entry when more become known.
  int room_for_threads() const {
    return refinements_.many_threads || threads() > FewThreads::kCapacity ? spec::kMaxThreads : FewThreads::kCapacity;
  }
  const Identity& identity(ThreadId thread) const { return identities_[thread]; }
  ThreadId add_thread(const Identity& identity) {
    identities_.push_back(identity);
    return threads() - 1;
  }
  bool makes_request(ThreadId thread) const {
    return is_pooled(thread) && identities_[thread].instance < model_.spec.pool;
  }
  /// Whether it is the one before the requests, which comes after them in their numbering.
  bool makes_first_call(ThreadId thread) const {
    return is_pooled(thread) && identities_[thread].instance == model_.spec.pool;
  }
  /// Whether it is the one that a scan adds when all requests wait on one condition: it may wake too few of them.
  bool makes_late_call(ThreadId thread) const {
    return is_pooled(thread) && identities_[thread].instance > model_.spec.pool;
  }
  /// The requests that it waits for. None if there is no such call.
  ThreadSet crowd() const { return crowd_; }
  /// Whether it is a handler's own thread, and not set-up or one that the code has started.
  bool makes_call(ThreadId thread) const { return identities_[thread].parent < 0 && thread != setup_thread_; }
  /// Whether each such thread has a Call slot.
  bool records_calls() const { return model_.checks_outcomes() || model_.spec.scan_rules; }
  /// False if `.after` keeps them from running at the same time.
  bool may_overlap(ThreadId first, ThreadId second) const;
  /// A strand's queue, as its slot holds it.
  model::Value pack_queue(const std::vector<ThreadId>& queue) { return model::Value::of(queues_.intern(queue)); }
  const std::vector<ThreadId>& unpack_queue(const model::Value& value) const { return queues_[value.bits]; }
  std::string name_of(const Address& address) const;

  const model::Model& model() const { return model_; }
  machine::Machine& machine() { return machine_; }
  const std::vector<std::unique_ptr<Monitor>>& all_monitors() const { return monitors_; }
  const Rules& rules() const { return rules_; }
  /// What a backend has memoized does not survive this.
  void run_serially(bool serial) { rules_.serial = serial; }
  Refinements& refinements() { return refinements_; }
  Slots& slots() { return slots_; }
  const Slots& slots() const { return slots_; }
  Cells& cells() { return cells_; }
  PathConditions& paths() { return paths_; }
  Observations& observed() { return observed_; }
  RacingFields& racing_fields() { return racing_fields_; }
  Outcomes& outcomes() { return outcomes_; }
  /// Whether the slots count how many instances of the handler have finished.
  bool is_awaited(int handler) const { return awaited_.contains(handler); }
  const ProgramOrder& program_order() const { return order_; }
  /// Whether the memory orders matter, to `program_order` or to the WeakSlot. Both go by each thread's number.
  bool weak_orders() const { return weak_orders_; }
  /// Null under sequential consistency.
  WeakSlot* weak_slot() { return weak_slot_ && !rules_.serial ? &*weak_slot_ : nullptr; }
  /// Whether its runs may not be the code's.
  bool has_widened() const { return rules_.memory == MemoryModel::Widened && refinements_.has_widened; }
  bool joins_tasks() const { return joins_tasks_; }
  bool tries_locks() const { return tries_locks_; }
  /// Whether a data race spoils or breaks any of its cards. A scan has no cells, and a model of its own for races.
  bool looks_for_races() const {
    return model_.checks_memory() || !model_.spec.scan_rules || !model_.spec.cells.empty();
  }
  bool truncates(Reader& state);

  /// Called between the operations of set-up or of a move, and may throw: one move can take seconds and gigabytes.
  std::function<void()> check_budget;

 private:
  /// Where set-up stops following a loop whose count is not known.
  struct LoopCuts {
    int rounds = 0;
    std::set<model::SiteId> loops;
    bool only_those = false;
  };

  bool is_pooled(ThreadId thread) const {
    return identities_[thread].parent < 0 && identities_[thread].handler == Identity::kPooled;
  }
  void add_requests();
  void add_weak_slot();
  void add_monitors();
  std::vector<WorkingState> set_up(Reader& defaults);
  std::vector<WorkingState> perform(WorkingState from, ThreadId thread, ThreadMoves& thread_moves, bool narrate);
  std::vector<WorkingState> run_invisible(std::vector<WorkingState> pending_states, bool narrate,
                                          LoopCuts* cuts = nullptr);
  bool next_is_invisible(ThreadId thread, Reader& state);
  void pass_turn(ThreadId thread, const Record& before, WorkingState& after);
  void note_arguments(ThreadId thread, WorkingState& working);
  bool has_open_race_card(const Slot& slot) const;
  bool is_benign(const Slot& slot) const;
  void fill_race_masks(ThreadMoves& thread_moves);
  SlotId thread_slot(ThreadId thread) { return slots_.of(SlotKey::Kind::Thread, thread); }

  machine::Machine& machine_;
  const model::Model& model_;
  Refinements& refinements_;
  Rules rules_;
  Observations observed_;
  Slots slots_;
  PathConditions paths_;
  Cells cells_;
  RacingFields racing_fields_;
  Outcomes outcomes_{*this};
  SlotId doubt_;
  ThreadId setup_thread_ = kSetupThread;
  ThreadSet crowd_;
  std::set<int> awaited_;
  std::deque<Identity> identities_;
  model::Interner<Record> records_;
  model::Interner<std::vector<ThreadId>> queues_;
  ProgramOrder order_;
  std::vector<std::unique_ptr<Monitor>> monitors_;
  std::optional<WeakSlot> weak_slot_;
  bool weak_orders_ = false;
  bool joins_tasks_ = false;
  bool tries_locks_ = false;
  bool constrained_ = false;
  std::set<std::tuple<SlotId, model::SiteId, model::SiteId, model::SiteId, model::SiteId>> data_races_;
};

}  // namespace riffle::semantics
