// What each operation does to shared state. executor.cpp has the frame, execute_unknowns.cpp choices, clocks and keys,
// execute_memory.cpp reads and writes, execute_sync.cpp locks and waits, execute_calls.cpp the start of a handler,
// execute_threads.cpp other starts, ends and the sharing of objects, execute_lifetimes.cpp deaths and loans,
// execute_weak.cpp the memory model, execute_setup.cpp what is particular to set-up, and execute_patches.cpp the
// changes that a hint proposes.
#pragma once

#include <optional>

#include "interleave/machine/lifetimes.hpp"
#include "interleave/semantics/action.hpp"
#include "interleave/semantics/monitor.hpp"

namespace riffle::semantics {

namespace op = machine::op;

class Executor {
 public:
  explicit Executor(Action& action)
      : action_(action),
        world_(action.world),
        model_(action.model),
        slots_(action.slots),
        self_(action.self),
        move_(action.state.move),
        narrator_(action.narrator),
        choices_(action.choices) {}

  /// False if the operation cannot go this way: the thread is blocked, is not followed further, or has made a choice
  /// that contradicts what is known.
  bool perform();

 private:
  using Value = model::Value;
  using Answer = machine::Answer;
  using Result = std::optional<Answer>;
  using SlotKind = SlotKey::Kind;

  template <class... Parameters>
  void tell_monitors(void (Monitor::*event)(Action&, Parameters...), std::type_identity_t<Parameters>... arguments) {
    if (action_.setting_up()) return;
    for (const std::unique_ptr<Monitor>& monitor : world_.all_monitors()) ((*monitor).*event)(action_, arguments...);
  }

  // executor.cpp
  bool finish(const Result& answer);
  Result execute_operation(const machine::Operation& operation);
  Result execute_request(const machine::Operation& operation);
  Result execute_plainly(const machine::Operation& operation);
  /// The thread cannot go on until all of these have moved, if it is known who must.
  Result block(const ThreadSet& waits_for = {});
  /// riffle does not follow the thread any further.
  Result cut();
  Result execute(const op::Note& note);
  Result execute(const op::Abandon& abandon);
  Result execute(const op::Fail& failure);
  Result execute(const op::Exit&);
  Result execute(const op::Round& round);
  Result execute(const op::Pause&) { return Answer{}; }

  // execute_unknowns.cpp
  solver::Terms& terms() { return world_.machine().terms(); }
  /// Doubts the run, in a way that the solver may dispel.
  void guess();
  Value concretize_if_few(const Value& value, std::uint64_t most);
  /// The value as a cell's slot is to hold it.
  Value settled_in(const Slot& slot, const Value& value);
  std::optional<bool> equal(const Value& left, const Value& right);
  bool require(const Value& truth, bool answer);
  Value new_variable(solver::Variable variable);
  Value index_of_key(model::ObjectId map_kind, const Value& key);
  Result execute(const op::Choose& choice);
  Result execute(const op::Share& share);
  Result execute(const op::Draw& draw);
  Result execute(const op::Exclude& exclusion);
  Result execute(const op::Time& time);
  Result execute(const op::Tick& tick);
  Result execute(const op::SelectKey& select);
  Result execute(const op::ReportKey& report);

  // execute_memory.cpp
  DataAccess access_to(const machine::Target& target);
  bool admit(const DataAccess& access);
  model::Bytes load(const DataAccess& access);
  Value load_word(const DataAccess& access) { return terms().join(load(access), access.target.size); }
  void announce_read(const DataAccess& access, Narrator::ReadKind kind = Narrator::ReadKind::Plain);
  std::vector<SlotId> put(const DataAccess& access, const model::Bytes& data, bool spares_cells);
  void store(const DataAccess& access, const model::Bytes& data, DataWrite::Kind kind);
  void track_spinlock(SlotId slot, const DataWrite& write);
  Result execute(const op::Read& read);
  Result execute(const op::Write& write);
  Result execute(const op::Update& update);
  Result execute(const op::CompareExchange& exchange);
  Result execute(const op::Count& count);
  Result execute(const op::Fence&);

  // execute_weak.cpp
  model::Order order_of(model::Order written, Ordering::Kind kind) const;
  /// Gives the slots' contents, and sets them to the others if there are any.
  std::vector<Content> exchange_contents(const std::vector<SlotId>& slots, const std::vector<Content>* others);
  /// Judges the `step` from a write that lags to each that may come next in modification order.
  void judge_later_writes(const weak::History& history, std::size_t source, const std::vector<SlotId>& slots,
                          const std::vector<Content>& latest);
  Result execute_weakly(const machine::Operation& operation);
  /// What the handler's instances did happens before the thread's next step.
  void learn_of_handler(int handler);
  void learn_of_holder(const Value& mutex);
  void hand_over_to(ThreadId other);
  void leave_weak_memory();
  void synchronize(const MemoryEvent& event);
  bool save_weak_memory();

  // execute_lifetimes.cpp
  bool uses_life(const machine::Operation& operation);
  bool is_kept_alive(const op::ChangeLife& change);
  std::optional<op::Fail> destroys_own_lock(const machine::Use& use) const;
  /// Checks the operation against its object's Life, and then executes it.
  Result execute_checked(const machine::Operation& operation);
  /// These change no data.
  template <class Request>
    requires std::is_same_v<Request, op::Touch> || std::is_same_v<Request, op::ChangeLife> ||
             std::is_same_v<Request, op::Lend> || std::is_same_v<Request, op::Redeem>
  Result execute(const Request&) {
    return Answer{};
  }

  // execute_patches.cpp
  bool is_patched() const { return action_.operation && !action_.setting_up() && !world_.rules().patches.empty(); }
  SlotId section_slot() { return slots_.of(SlotKind::Turn, action_.thread + 1); }
  bool perform_patched();
  std::optional<bool> take_added_lock(std::uint32_t number);
  bool waits_for_tasks(const Patch& patch);
  bool skips_for_section(const machine::Operation& operation);
  void leave_section();
  bool is_put_off(model::SiteId death);

  // execute_setup.cpp
  bool has_given_start(int instance);
  void give_starting_values();
  void end_setup();
  Result execute(const op::Alone&);

  // execute_sync.cpp
  /// Whether it is set-up that never has company, so that only its own record tells of its locks.
  bool locks_nothing() const { return action_.thread == Semantics::kSetupThread; }
  Result unlock_unheld(const Value& mutex, SlotId slot);
  bool holds(SlotId lock) const { return std::ranges::count(self_.locks, lock) != 0; }
  void hold(SlotId slot, model::LockMode mode);
  void release(SlotId slot);
  ThreadSet blockers(const Value& mutex, model::LockMode mode);
  Result take(const Value& mutex, model::LockMode mode);
  Result enter_strand(const Value& strand, bool tries);
  void line_up(const Value& strand, ThreadId thread);
  Result enqueue(const Value& queue);
  Result execute(const op::Lock& lock);
  Result execute(const op::TryLock& lock);
  Result execute(const op::Unlock& unlock);
  Result execute(const op::Holds& query);
  Result execute(const op::LineUp& request);
  Result execute(const op::Enqueue& request) { return enqueue(request.queue); }
  Result execute(const op::Park& park);
  Result execute(const op::Sleep& sleep);
  Result execute(const op::Notify& notify);
  Result execute(const op::Await& await);

  // execute_calls.cpp
  Result start();
  std::vector<int> handlers_to_start();
  bool fits_other_requests(int handler);
  bool is_another_call_under_way();
  bool has_finished(int handler);
  /// The Finished slot that counts this thread, if anything waits for that.
  std::optional<int> awaited_as() const;
  void count_as_finished(int change = 1);
  bool all_requests_wait();
  Result leave_call_out();

  // execute_threads.cpp
  ThreadId root() const;
  /// The thread after which the objects and unknowns that this one shares are named.
  ThreadId sharer() const { return action_.constructs() ? Semantics::kSetupThread : action_.thread; }
  ThreadStatus status_of(ThreadId thread) {
    return ThreadStatus::unpack(action_.get(slots_.of(SlotKind::ThreadStatus, thread)));
  }
  void set_status(ThreadId thread, ThreadStatus status) {
    action_.set(slots_.of(SlotKind::ThreadStatus, thread), status.pack());
  }
  std::optional<std::int64_t> next_ordinal(SlotKind counter, std::int64_t of, std::int64_t limit);
  void share_piece(model::ObjectId object, const model::Piece& piece);
  Result execute(const op::End&);
  Result execute(const op::Spawn& spawn);
  Result execute(const op::Join& join);
  Result execute(const op::Detach& detach);
  Result execute(const op::JoinTasks&);
  Result execute(const op::Self&);
  Result execute(const op::Publish& publish);

  Action& action_;
  Semantics& world_;
  const model::Model& model_;
  Slots& slots_;
  Record& self_;
  Move& move_;
  Narrator& narrator_;
  Choices& choices_;
};

}  // namespace riffle::semantics
