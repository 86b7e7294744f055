// A state gives each slot a content. Slots are numbered as they are first needed, and a state that has
// never set one has its default there.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "interleave/machine/machine.hpp"
#include "interleave/model/interner.hpp"
#include "interleave/semantics/refinements.hpp"
#include "interleave/thread_set.hpp"

namespace riffle::semantics {

using SlotId = std::uint32_t;
/// A thread's record in a Thread slot, and a value in any other. 0 is no thread, or zero.
using Content = std::uint32_t;
using Assignments = std::vector<std::pair<SlotId, Content>>;

/// One state, as a backend holds it.
class Reader {
 public:
  virtual Content get(SlotId slot) = 0;
  /// In `Semantics::moves_of`: the visible operation is done, and what is read from now on is for the invisible ones.
  virtual void after_operation() {}

 protected:
  ~Reader() = default;
};

struct SlotKey {
  enum class Kind : std::uint8_t {
    Data,          // bytes of object `first` at offset `second`
    Lock,          // the LockState of the mutex there
    Strand,        // the LockState of the strand there
    StrandQueue,   // the threads that are to run on that strand, in order
    Waiters,       // the threads that wait for a notification there
    Published,     // whether object `first` has been shared
    Thread,        // the record of thread `first`
    ThreadStatus,  // its ThreadStatus
    Finished,      // how many instances of handler `first` have ended, for `.after`
    CurrentReads,  // the threads whose last read of cell instance `first` is still current
    Started,       // whether cell instance `first` has been given its `.initially`, where set-up starts threads
    WeakMemory,    // see WeakSlot
    Anchor,        // see PathConditions
    Clock,         // the time that clock `first` has reached
    Anchors,       // how many unknowns thread `first` has shared at site `second`
    Made,          // how many objects it has shared that were born at `second`
    Changes,       // how often it has changed a place at site `second`; see monitors/rounds.cpp
    Turn,          // see Turn
    Ops,           // reads and writes of declared cells so far, for --max-ops
    Doubt,         // whether the run so far rests on a doubtful guess
    Call,          // see Call
    Wrote,         // whether the call on thread `first` has written shared state, once it has ended
    Crowded,       // 1 + the Waiters slot in which all requests have last been at once
    HeldBack,      // the constraints that keep every thread from moving, one bit each
  };

  Kind kind = Kind::Data;
  std::int64_t first = 0;
  std::int64_t second = 0;
  std::int64_t third = 0;

  std::uint64_t hash() const { return model::hash_of(kind, first, second, third); }
  auto operator<=>(const SlotKey&) const = default;
};

struct Slot {
  SlotKey key;
  Content initial = 0;
  // The rest is for data.
  std::int64_t size = 0;
  int ordinal = -1;                           // among those that are written
  std::vector<int> instances;                 // of declared cells
  std::set<model::SiteId> invisible_readers;  // the sites that have read it as if it were constant

  Address address() const { return {static_cast<model::ObjectId>(key.first), key.second}; }
};

class Slots {
 public:
  Slots(machine::Machine& machine, Refinements& refinements);

  SlotId of(SlotKey::Kind kind, std::int64_t first = 0, std::int64_t second = 0, std::int64_t third = 0);
  /// The data slots that make up exactly this range, in order. Throws Restart if that splits one.
  std::vector<SlotId> covering(model::ObjectId object, std::int64_t offset, std::int64_t size);

  /// The data slot that holds the number of the object's model::Life.
  SlotId life_of(model::ObjectId object) { return covering(object, model::kLifeOffset, 8).front(); }

  /// True if it splits a slot that exists already, and then the caller must throw Restart.
  bool add_boundary(const Address& at);
  /// The whole object as it is in that state. It makes no slots.
  model::Bytes contents_of(model::ObjectId object, Reader& state) const;

  /// Whether any handler writes it.
  bool written(SlotId slot) const { return slots_[slot].ordinal >= 0; }
  void mark_written(SlotId slot);
  /// Whether other threads can get between this read and the step before it.
  bool read_is_visible(SlotId slot, model::SiteId site);

  Slot& operator[](SlotId slot) { return slots_[slot]; }
  const Slot& operator[](SlotId slot) const { return slots_[slot]; }
  std::size_t size() const { return slots_.size(); }

  Content content(const model::Value& value) { return values_.intern(value); }
  const model::Value& value(Content content) const { return values_[content]; }
  /// The first word of a set is the value's `bits`, and `id` numbers the others, so that the empty set is zero.
  model::Value pack_threads(const ThreadSet& threads);
  ThreadSet unpack_threads(const model::Value& value) const;

 private:
  std::optional<SlotId> data_at(const Address& at) const;
  SlotId add_data(const Address& at, std::int64_t size);

  machine::Machine& machine_;
  Refinements& refinements_;
  std::deque<Slot> slots_;
  model::HashIndex ids_;
  std::map<Address, SlotId> data_;
  model::Interner<model::Value> values_;
  model::Interner<ThreadSet> later_threads_;
  int written_ = 0;
};

}  // namespace riffle::semantics
