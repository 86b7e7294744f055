// A monitor watches what the executor does, and keeps what one kind of card needs to know. To add one, derive from
// Monitor in monitors/, declare its factory in monitors/monitors.hpp, and list it in Semantics::add_monitors.
//
// Moves are memoized by the slots that they read. So what a monitor must remember along a run goes into slots or into
// the thread's Record; its own members may only gather facts that are the same whichever run shows them first.
// Monitors are not told of set-up.
#pragma once

#include <optional>
#include <vector>

#include "interleave/machine/operation.hpp"
#include "interleave/semantics/slots.hpp"

namespace riffle::semantics {

struct Action;

struct DataAccess {
  machine::Target target;
  std::vector<SlotId> slots;
  std::vector<int> instances;  // of declared cells

  bool atomic() const { return target.order != model::Order::Plain; }
};

struct DataWrite : DataAccess {
  enum class Kind : std::uint8_t {
    Store,
    Update,
    CompareExchange,
    Count,   // of a call
    Await,   // an update that ends a wait, as taking a semaphore does
    Unseen,  // by a function with no body; it leaves declared cells alone
  };

  Kind kind = Kind::Store;
  Reader& before;  // the state without it
};

class Monitor {
 public:
  virtual ~Monitor() = default;

  /// Only in a search that follows the memory model.
  virtual void before_operation(Action&) {}
  /// The thread is about to read or write declared cells.
  virtual void before_cell_access(Action&, const DataAccess&) {}
  /// Only of data that is a declared cell, or that some handler writes.
  virtual void after_read(Action&, const DataAccess&) {}
  virtual void after_write(Action&, const DataWrite&) {}
  /// Whether or not the thread then gets it.
  virtual void before_lock(Action&, const model::Value& /*mutex*/) {}
  /// Of a mutex, a strand, or a data slot that serves as a spinlock.
  virtual void after_unlock(Action&, SlotId /*lock*/) {}
  /// The thread goes on from a wait for a condition, a count or a thread.
  virtual void after_wait(Action&) {}
  /// A free choice has gone one way. If it was about a named unknown, these values are left.
  virtual void after_choice(Action&, std::optional<model::UnknownId>, model::DomainId /*values*/) {}
  virtual void after_spurious_failure(Action&) {}
  virtual void after_publish(Action&, model::ObjectId /*shared*/) {}
  /// The thread ends, or it ends the whole program.
  virtual void before_end(Action&) {}
  virtual void before_exit(Action&) {}
  /// Called last, for every operation and for a handler's start. The answer is null if it could not go this way.
  virtual void after_operation(Action&, const machine::Answer*) {}
};

}  // namespace riffle::semantics
