// One thread performs one operation on a state. That is three jobs, and an Action is what they share:
//
//   executor.hpp  changes the state as the operation does, or finds that the thread must wait
//   monitor.hpp   watches that, and keeps what a card needs to know
//   narrator.hpp  turns it into the steps of a trace
#pragma once

#include "interleave/semantics/narrator.hpp"
#include "interleave/semantics/semantics.hpp"
#include "interleave/semantics/slot_contents.hpp"

namespace riffle::semantics {

/// Enumerates nondeterminism by re-execution. An action asks `pick` wherever it can go several ways, and is performed
/// again until every sequence of picks has been tried.
class Choices {
 public:
  std::size_t pick(std::size_t options);
  /// False if all have been tried.
  bool advance();

 private:
  std::vector<std::pair<std::size_t, std::size_t>> picks_;  // taken, of how many
  std::size_t next_ = 0;
};

struct Action {
  Action(Semantics& of_world, WorkingState& on_state, ThreadId by_thread, ThreadMoves& into, Choices& with_choices,
         bool narrate);
  Action(const Action&) = delete;
  Action& operator=(const Action&) = delete;

  model::Value get(SlotId slot) { return slots.value(state.get(slot)); }
  void set(SlotId slot, const model::Value& value) { state.set(slot, slots.content(value)); }
  ThreadSet threads_in(SlotId slot) { return slots.unpack_threads(get(slot)); }
  void set_threads(SlotId slot, const ThreadSet& threads) { set(slot, slots.pack_threads(threads)); }
  LockState lock_in(SlotId slot) { return LockState::unpack(get(slot), slots); }
  void set_lock(SlotId slot, const LockState& lock) { set(slot, lock.pack(slots)); }
  /// The slot of this kind for a mutex, a strand or a queue.
  SlotId slot_at(SlotKey::Kind kind, const model::Value& address) { return slots.of(kind, address.id, address.bits); }
  /// The instances of declared cells that lie in these slots.
  std::vector<int> instances_in(const std::vector<SlotId>& data) const;
  const Instance& instance(int index) const { return cells.instances()[index]; }

  /// Whether this is set-up, with nobody else running.
  bool setting_up() const { return self.alone; }
  /// Whether this is set-up at all.
  bool constructs() const { return self.alone || self.has_company; }
  /// Whether the thread serves one request after another.
  bool repeats() const;
  const Location& place() const { return model.sites[operation->at].at; }

  /// Until set-up starts a thread, all that it does happens before everything else.
  bool follows_memory_model() const {
    return world.weak_slot() && (!before.alone || before.has_company || self.has_company);
  }
  /// The executor puts it back into the state once the operation is done.
  weak::Memory& weak_memory() {
    return changed_memory ? *changed_memory : changed_memory.emplace(world.weak_slot()->load(state));
  }

  /// Acts on what an Approximation yields, at this operation's line.
  void note(model::Gap met, model::Criteria criteria = model::kEverything);
  /// From here on the run may not be one of the code's.
  void doubt();
  void report(Concern concern, std::string message, Case when = {}) {
    state.move.events.push_back({concern, std::move(message), std::move(when)});
  }

  struct Decision {
    std::size_t option = 0;
    bool forced = false;  // the run had found that out already
  };
  /// Goes each way that the path condition allows, and adds to it. Empty if it allows none.
  std::optional<Decision> decide(const model::Anchor& unknown, std::span<const model::Domain> options);
  /// Splits the run until `terminal`, `constraint` and temporal predicates each have one answer.
  void decide_predicates();

  Semantics& world;
  const model::Model& model;
  Slots& slots;
  Cells& cells;
  PathConditions& paths;
  WorkingState& state;
  const ThreadId thread;
  ThreadMoves& thread_moves;
  Choices& choices;
  const Record& before;
  Record self;                                // as the operation leaves it
  const machine::Operation* const operation;  // null for a handler's start
  Narrator narrator;
  std::optional<weak::Memory> changed_memory;
  bool lags = false;      // see Step::lags
  bool may_write = true;  // false if it lags where only a read can
};

}  // namespace riffle::semantics
