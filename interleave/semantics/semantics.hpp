// What each operation does and who may run: every rule about shared state, written once for all backends.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "interleave/semantics/cells.hpp"
#include "interleave/semantics/program_order.hpp"

namespace riffle::semantics {

/// Once a thread has performed `first`, nobody else runs for as long as its next operation is one of `later`.
struct AtomicStretch {
  using Point = std::pair<int, Location>;  // an operation's number, and the user's line that it is reached from

  Point first;
  Point last;
  std::set<Point> later;

  bool operator==(const AtomicStretch&) const = default;
};

struct Rules {
  bool atomic_steps = false;
  std::optional<std::int64_t> max_ops;
  std::vector<AtomicStretch> stretches;
};

/// Who a thread is. Its number stays the same in every state.
struct Identity {
  static constexpr int kPooled = -1;

  int handler = kPooled;
  int instance = 0;
  ThreadId parent = -1;  // for a thread that was started: the instance whose work it does
  int child = 0;
};

/// What a thread is doing, and what the rules remember about it.
struct Record {
  enum class Phase : std::uint8_t { Absent, Waiting, Running };

  struct Capture {
    int instance = 0;
    Reading value;           // only where a row needs it
    bool read_last = false;  // only where a lost update is looked for
    bool written = false;

    auto operator<=>(const Capture&) const = default;
  };

  Phase phase = Phase::Absent;
  int handler = 0;
  machine::LocalId local = 0;
  /// The distinct ways in which a worker's requests have left its thread_local variables; the last is current.
  std::vector<machine::LocalId> earlier;
  bool chose = false;
  PropertySet mid_update = 0;
  std::vector<Capture> captures;
  std::vector<SlotId> locks;   // a data slot here is a spinlock
  std::vector<SlotId> shared;  // those of them that others may hold too
  std::vector<std::pair<model::ObjectId, std::uint16_t>> paths;

  auto operator<=>(const Record&) const = default;
};

/// A mutex or a strand, as one thread holds it.
struct Hold {
  SlotId lock = 0;
  bool shared = false;

  auto operator<=>(const Hold&) const = default;
};

/// Throws Restart from any member that learns a lesson.
class Semantics {
 public:
  static constexpr ThreadId kSetupThread = spec::kMaxThreads;

  Semantics(machine::Machine& machine, Lessons& lessons, Rules rules);

  /// Each differs from the defaults by these assignments.
  std::vector<Assignments> initial_states();
  /// A pure function of the slots that it reads.
  Outlook look(ThreadId thread, Reader& state, bool narrate = false);

  /// How two threads' next accesses race, if they do.
  std::optional<Event> race(const Access& first, const Access& second);
  /// Whether `race` could tell or note anything. Safe from many threads.
  bool may_race(const Access& first, const Access& second) const;
  bool doubtful(Reader& state) { return state.get(doubt_) != 0; }

  const Record& record(Content content) const { return records_[content]; }
  /// Whether it must move in the end if it stays able to.
  bool fair(ThreadId thread, const Record& record) const;
  OperationKey operation_of(ThreadId thread, const Record& record, const Outlook& outlook) const;
  std::vector<Hold> held(const Record& record) const;
  /// The lock that the next step takes, if it waits for as long as it cannot.
  std::optional<Hold> awaited(const Record& record);

  int threads() const { return static_cast<int>(identities_.size()); }
  const Identity& identity(ThreadId thread) const { return identities_[thread]; }
  bool may_overlap(ThreadId first, ThreadId second) const;
  const model::Model& model() const { return model_; }
  const Rules& rules() const { return rules_; }
  Lessons& lessons() { return lessons_; }
  Slots& slots() { return slots_; }
  const Slots& slots() const { return slots_; }
  Cells& cells() { return cells_; }
  Observations& observed() { return observed_; }
  const ProgramOrder& program_order() const { return order_; }
  /// Whether `program_order` is being gathered, which takes every step of every thread.
  bool weak_orders() const { return weak_orders_; }
  bool truncates(Reader& state);

  /// Called between the operations of set-up or of a move, and may throw: one move can take seconds and gigabytes.
  std::function<void()> mind_budget;

 private:
  friend class Action;

  /// Where set-up stops following a loop whose count is not known.
  struct LoopCuts {
    int rounds = 0;
    std::set<model::SiteId> loops;
    bool only_those = false;
  };

  std::vector<Draft> set_up(Reader& defaults);
  void choose_initial_values(std::vector<Draft>& states);
  std::vector<Draft> perform(const Draft& from, ThreadId thread, Outlook& outlook, bool narrate);
  std::vector<Draft> settle(std::vector<Draft> drafts, bool narrate, LoopCuts* cuts = nullptr);
  bool silent(ThreadId thread, const Record& record);
  void pass_turn(ThreadId thread, const Record& before, Draft& after);
  void note_arguments(ThreadId thread, Draft& draft);
  bool carded(const Slot& slot) const;
  void fill_race_masks(Outlook& outlook);
  SlotId thread_slot(ThreadId thread) { return slots_.of(SlotKey::Kind::Thread, thread); }
  const Record& record(ThreadId thread, Reader& state) { return records_[state.get(thread_slot(thread))]; }
  std::string name_of(const Address& address) const;

  machine::Machine& machine_;
  const model::Model& model_;
  Lessons& lessons_;
  Rules rules_;
  Observations observed_;
  Slots slots_;
  Cells cells_;
  SlotId doubt_;
  std::deque<Identity> identities_;
  model::Interner<Record> records_;
  model::Interner<std::vector<ThreadId>> lines_;
  ProgramOrder order_;
  bool weak_orders_ = false;
  std::set<std::tuple<SlotId, model::SiteId, model::SiteId, model::SiteId, model::SiteId>> data_races_;
};

}  // namespace riffle::semantics
