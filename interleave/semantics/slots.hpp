// A state gives each slot a content. Slots are numbered as they are first needed, and a state that has
// never set one has its default there.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "interleave/machine/machine.hpp"
#include "interleave/model/interner.hpp"
#include "interleave/semantics/lessons.hpp"

namespace riffle::semantics {

using SlotId = std::uint32_t;
/// A thread's record in a Thread slot, and a value in any other. 0 is no thread, or zero.
using Content = std::uint32_t;
using Assignments = std::vector<std::pair<SlotId, Content>>;

/// One state, as a backend holds it.
class Reader {
 public:
  virtual Content get(SlotId slot) = 0;

 protected:
  ~Reader() = default;
};

struct SlotKey {
  enum class Kind : std::uint8_t {
    Data,      // bytes of object `first` at offset `second`
    Lock,      // who holds the mutex there
    Strand,    // who runs on the strand there
    Line,      // and who is to, in order
    Queue,     // who waits there
    Live,      // whether object `first` has been shared
    Thread,    // the record of thread `first`
    Life,      // whether it runs, for joins
    Finished,  // how many instances of handler `first` have ended, for `.after`
    Fresh,     // the threads whose last read of cell instance `first` is still current
    Anchor,    // what is known of a shared unknown
    Anchors,   // how many unknowns thread `first` has shared at site `second`
    Made,      // how many objects it has shared that were born at `second`
    Turn,      // under atomic steps, the thread that alone may run
    Ops,       // reads and writes of declared cells so far, for --max-ops
    Doubt,     // whether the run so far rests on a doubtful guess
  };

  Kind kind = Kind::Data;
  std::int64_t first = 0;
  std::int64_t second = 0;
  std::int64_t third = 0;

  auto operator<=>(const SlotKey&) const = default;
};

struct Slot {
  SlotKey key;
  Content initial = 0;
  // The rest is for data.
  std::int64_t size = 0;
  int ordinal = -1;            // among those that are written
  std::vector<int> instances;  // of declared cells
  std::set<model::SiteId> silent_readers;

  Address address() const { return {static_cast<model::ObjectId>(key.first), key.second}; }
};

class Slots {
 public:
  Slots(machine::Machine& machine, Lessons& lessons);

  SlotId of(SlotKey::Kind kind, std::int64_t first = 0, std::int64_t second = 0, std::int64_t third = 0);
  /// The data slots that make up exactly this range, in order.
  std::vector<SlotId> covering(model::ObjectId object, std::int64_t offset, std::int64_t size);

  bool written(SlotId slot) const { return slots_[slot].ordinal >= 0; }
  void mark_written(SlotId slot);
  /// Whether other threads can get between this read and the step before it.
  bool read_is_visible(SlotId slot, model::SiteId site);

  Slot& operator[](SlotId slot) { return slots_[slot]; }
  const Slot& operator[](SlotId slot) const { return slots_[slot]; }
  std::size_t size() const { return slots_.size(); }

  Content content(const model::Value& value) { return values_.intern(value); }
  const model::Value& value(Content content) const { return values_[content]; }

 private:
  void cut(const Address& at);
  SlotId add_data(const Address& at, std::int64_t size);

  machine::Machine& machine_;
  Lessons& lessons_;
  std::deque<Slot> slots_;
  std::map<SlotKey, SlotId> ids_;
  std::map<Address, SlotId> data_;
  model::Interner<model::Value> values_;
  int written_ = 0;
};

}  // namespace riffle::semantics
