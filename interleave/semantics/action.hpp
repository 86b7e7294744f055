// One thread performs one operation on a draft. Where it can go several ways it asks `pick`, and is
// performed again for each.
//
// action.cpp has what all operations share, data_actions.cpp reads and writes, sync_actions.cpp locks and
// waits, and thread_actions.cpp starts, ends and the making of shared things.
#pragma once

#include <optional>
#include <string>

#include "interleave/semantics/semantics.hpp"

namespace riffle::semantics {

/// Runs through every sequence of picks, like an odometer.
class Choices {
 public:
  std::size_t pick(std::size_t options);
  bool advance();

 private:
  std::vector<std::pair<std::size_t, std::size_t>> picks_;  // taken, of how many
  std::size_t next_ = 0;
};

/// Whether a thread in this state lets others run, under atomic steps.
bool ends_atomic_step(const Record& record, const machine::Machine& machine);

class Action {
 public:
  Action(Semantics& world, Draft& draft, ThreadId thread, Choices& choices, Outlook& outlook, bool narrate);

  /// False if this way is closed.
  bool perform();

 private:
  using Value = model::Value;
  using Operation = machine::Operation;
  using Result = std::optional<machine::Answer>;
  using SlotKind = SlotKey::Kind;

  // action.cpp
  Result dispatch();
  Value get(SlotId slot) { return slots_.value(draft_.get(slot)); }
  void set(SlotId slot, const Value& value) { draft_.set(slot, slots_.content(value)); }
  bool setting_up() const { return thread_ == Semantics::kSetupThread; }
  bool repeats() const;
  const Location& place() const { return model_.sites[operation_->at].at; }
  Step* tell(Primitive primitive, std::string cell = {}, std::string note = {});
  Result block(ThreadSet waits_for, std::string cell, std::string note);
  Result cut();
  /// Acts on what an Approximation yields, at this operation's line.
  void note(model::Gap met, model::Criteria criteria = model::kEverything);
  void doubt();
  Result abandon();
  model::Domain known_of(const Value& anchor);
  Value resolve(const Value& value);
  void note_argument(std::optional<model::DomainId> values);
  Result choose();
  Result halt();
  std::string label(ThreadId thread);

  // data_actions.cpp
  std::vector<SlotId> accessed();
  std::vector<int> instances_in(const std::vector<SlotId>& slots) const;
  bool admit(const std::vector<SlotId>& slots);
  void check_path(model::Criteria criteria);
  void check_locks(const Instance& instance);
  model::Bytes load(const std::vector<SlotId>& slots);
  void observe(const std::vector<SlotId>& slots, std::string note = {});
  void store(const std::vector<SlotId>& slots, const model::Bytes& data, Primitive primitive);
  void finish_write(int index, Reader& before, Primitive primitive);
  void narrate_access(const std::vector<SlotId>& slots, Primitive primitive, Reader& before, const std::string& note);
  const spec::Row* row_for(int cell) const;
  Record::Capture* capture_of(int instance, bool create);
  bool watched(int cell) const;
  void track_spinlock(SlotId slot, const Value& old, Primitive primitive);
  std::optional<bool> equal(const Value& left, const Value& right);
  Result read();
  Result write();
  Result update();
  Result compare_exchange();
  Result count();

  // sync_actions.cpp
  SlotId sync_slot(SlotKind kind);
  std::string sync_name() const;
  Step* tell_sync(Primitive primitive, SlotKind kind, std::string note = {});
  void hold(SlotId slot, model::LockMode mode);
  Result lock();
  Result unlock();
  Result enter_strand();
  void line_up(ThreadId thread);
  Result holds();
  Result enqueue();
  Result park();
  Result sleep();
  Result notify();
  Result await();

  // thread_actions.cpp
  bool start();
  void end();
  void check_rows_at_end();
  Result spawn();
  Result join();
  Result detach();
  std::int64_t own_handle() const;
  Result join_tasks();
  ThreadId root() const;
  Result anchor();
  Result publish();
  std::int64_t next_ordinal(SlotKind counter, std::int64_t of, std::int64_t limit);

  // program_order.cpp
  std::uint32_t point_of(ThreadId thread, const Record& record);
  std::vector<MemoryEvent> events_of(const machine::Answer& answer);
  void note_order(const Record& before, const machine::Answer& answer);

  Semantics& world_;
  const model::Model& model_;
  Slots& slots_;
  Cells& cells_;
  Draft& draft_;
  ThreadId thread_;
  Choices& choices_;
  Outlook& outlook_;
  bool narrate_;
  Record self_;
  const Operation* operation_ = nullptr;
};

}  // namespace riffle::semantics
