// The C++ memory model as a part of a state, in the form of RC11 (Lahav, Vafeiadis, Kang, Hur and Dreyer, 2017).
//
// Each atomic location has a history of writes, and each thread a view of the histories (Doherty, Dongol, Wehrheim and
// Derrick, 2019). A load may read any write that its thread has not passed, and a store may go anywhere after those.
// Releases and acquires pass views on. A write exists before it is read, which is what leaves out load buffering.
//
// The same views tell which plain accesses happen before which, and so find data races.
//
// memory.cpp has the model, collection.cpp drops what can no longer matter, widening.cpp bounds what is left, and
// packing.cpp makes it bytes.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "interleave/model/code.hpp"
#include "interleave/weak/history.hpp"
#include "interleave/weak/laggards.hpp"

namespace riffle::weak {

using ThreadId = int;

/// Which fences the program has. What only they could use is otherwise not kept, so that more states are equal.
struct Fences {
  bool acquire = false;
  bool seq_cst = false;
};

struct AtomicAccess {
  Address at;
  std::int64_t size = 0;
  model::Order order = model::Order::Relaxed;
  bool reads = false;
  bool writes = false;
  /// In C, a thread's later stores go on with its release sequence.
  bool in_c = false;
  std::uint32_t written = 0;  // see Write::value
  std::uint32_t latest = 0;   // the location's latest value before the access
};

/// What holds knowledge from a release until an acquire, other than an atomic.
enum class CarrierKind : std::uint8_t { Mutex, ReadersOfMutex, HolderOfMutex, Thread, Tasks, Handler };
using Carrier = std::pair<CarrierKind, Address>;

class Memory {
 public:
  Memory(Fences fences, const std::vector<ThreadId>& threads);

  /// One write, if nothing is kept of the location. Null if atomics of another extent overlap it.
  const History* history(const Address& at, std::int64_t size);
  /// The oldest write that the thread may still read, or place its own after.
  std::size_t oldest_visible(ThreadId thread, const History& history) const;
  /// Reads the write at `source`, or writes just after it, or both. False if seq_cst has no total order with that.
  bool access(ThreadId thread, const AtomicAccess& access, std::size_t source);
  /// A plain write is ordered with all other accesses, or it is a data race. So no older write is left to be seen.
  void overwrite(const Address& at, std::int64_t size);
  void fence(ThreadId thread, model::Order order);

  void release(ThreadId thread, const Carrier& carrier);
  void acquire(ThreadId thread, const Carrier& carrier);
  void drop(const Carrier& carrier) { carriers_.erase(carrier); }
  /// The other thread starts, or wakes, with all that this one knows.
  void hand_over(ThreadId from, ThreadId to);
  /// With `for_good`, no later thread gets its number.
  void end(ThreadId thread, bool for_good);
  bool has_ended_for_good(ThreadId thread) const { return ended_.contains(thread); }

  /// Keeps an access, by the caller's number for it, until it happens before all threads. It takes the place of those
  /// that happen before it and that it `covers`. If it is an atomic one, that comes first.
  void remember(ThreadId thread, std::uint32_t access, const std::function<bool(std::uint32_t)>& covers);
  /// Keeps an access that happens before just what the thread's `earlier` one does.
  void remember_as_of(ThreadId thread, std::uint32_t access, std::uint32_t earlier);
  /// The accesses that do not happen before the thread's next one.
  std::vector<std::uint32_t> unordered(ThreadId thread) const;

  /// Whether it has had more to keep than there are marks. It is then of no use.
  bool overflowed() const { return overflowed_; }
  /// Drops what can no longer matter. A location with no Laggards keeps only its latest write. `reused` are the numbers
  /// that later threads may get.
  void collect(const std::function<const Laggards*(const Address&)>& laggards_of, const std::set<ThreadId>& reused);
  /// False if it has no group of writes, and so allows no more than before.
  bool widen();
  /// The same bytes for memories that differ only in the numbers of their marks.
  std::string pack();
  static Memory unpack(Fences fences, std::string_view packed);

  auto members() { return std::tie(marks_, histories_, threads_, carriers_, accesses_, ended_); }

 private:
  struct Thread {
    Knowledge now;
    Knowledge fenced;                       // at its last release fence, which its relaxed writes pass on
    Knowledge unacquired;                   // what its relaxed reads have met, which an acquire fence takes in
    std::map<Address, Knowledge> released;  // in C: by its last release at each location

    // RC11 orders seq_cst accesses by happens-before only if both threads go by way of another location.
    SeqCstSet own;
    std::optional<Address> location;  // of its last events
    SeqCstSet before_location;        // `now.strongly`, as it was before those

    /// For its next event. One that is no access has no location.
    void turn_to(const std::optional<Address>& at);
    auto members() { return std::tie(now, fenced, unacquired, released, own, location, before_location); }
  };

  struct Remembered {
    std::uint32_t access = 0;
    ThreadId thread = 0;
    Mark mark = 0;

    auto members() { return std::tie(access, thread, mark); }
  };

  Mark new_mark();
  Mark add_access(ThreadId thread, std::uint32_t access);
  void insert_write(History& history, const AtomicAccess& access, std::size_t source);
  void order_before_later_writes(History& history, std::size_t place, const SeqCstSet& event, const SeqCstSet& fences);
  void head_release_sequence(Thread& thread, History& history, const AtomicAccess& access, std::size_t place);

  // collection.cpp
  void forget_unused_writes(History& history, const Laggards& laggards, const std::set<ThreadId>& reused) const;
  void drop_repeated_writes(History& history, const Laggards& laggards);
  void renumber_marks();
  void drop_empty_parts();

  Fences fences_;
  Mark marks_ = 0;
  bool overflowed_ = false;
  std::optional<std::pair<Address, std::size_t>> last_release_;  // if this operation has made one
  std::map<Address, History> histories_;
  std::map<ThreadId, Thread> threads_;  // those that run, or have yet to start
  std::map<Carrier, Knowledge> carriers_;
  std::vector<Remembered> accesses_;  // by number and thread
  std::set<ThreadId> ended_;
};

}  // namespace riffle::weak
