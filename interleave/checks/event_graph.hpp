// What is true on every path through a thread's events, and how the events of two threads can be related.
#pragma once

#include <functional>
#include <map>

#include "interleave/semantics/semantics.hpp"

namespace riffle::checks {

using EventId = std::uint32_t;

bool reads(const semantics::MemoryEvent& event);
bool writes(const semantics::MemoryEvent& event);
bool is_atomic(const semantics::MemoryEvent& event);

/// Two events of one thread in program order, and what lies between them on every path.
struct Segment {
  EventId first = 0;
  EventId last = 0;
  bool acquires = false;        // what `first` reads, by its own order or by a fence
  bool acquires_later = false;  // that, or a later write that another thread has made there
  bool releases = false;        // at the location of `last`, no later than that
  bool fenced = false;          // by a sequentially consistent fence
};

class EventGraph {
 public:
  explicit EventGraph(const semantics::Semantics& semantics);

  std::size_t size() const { return next_.size(); }
  const semantics::MemoryEvent& operator[](EventId id) const { return order_.events[id]; }

  /// The events of other threads that touch the same memory, or that this one may synchronize with.
  const std::vector<EventId>& partners(EventId id) const { return partners_[id]; }
  /// Only to events that have partners.
  const std::vector<Segment>& segments_from(EventId first);

  /// Whether both hold one mutex that keeps them apart, which then orders them too.
  bool excluded(EventId one, EventId other) const;
  /// Whether an acquire by `reader` synchronizes with a release before `write` whichever later write it reads, because
  /// no third thread's store ends the release sequence.
  bool sequence_is_unbroken(EventId write, semantics::ThreadId reader);
  /// Whether a third thread writes there, and with `plainly` whether any of its writes is not a release.
  bool others_write(EventId one, EventId other, bool plainly = false) const;
  /// Whether it is a thread's last act, and a later thread that is not ordered after this one can have its number.
  bool ends_before_reuse(EventId id) const;
  /// Whether all atomic accesses there are seq_cst.
  bool is_sequential_at(EventId at) const;
  /// Whether any write there is not seq_cst.
  bool has_weak_write(EventId at) const;

 private:
  using EventSet = std::vector<bool>;

  EventSet reach(const std::vector<EventId>& from, const std::function<bool(EventId)>& barrier) const;
  EventSet unacquired_after(const std::vector<EventId>& loads) const;
  EventSet unacquired_after_store(EventId store) const;
  bool is_fence(EventId id, bool (*strong)(model::Order)) const;
  bool is_spinlock_release(EventId store) const;
  bool apart(EventId id, semantics::ThreadId other);
  bool hands_over(EventId from, EventId to) const;
  bool conflict(EventId one, EventId other);

  const semantics::Semantics& semantics_;
  const semantics::ProgramOrder& order_;
  std::vector<std::vector<EventId>> next_;
  std::vector<std::vector<EventId>> partners_;
  EventSet linked_;
  std::map<semantics::Address, std::vector<EventId>> atomics_;
  std::map<EventId, std::vector<Segment>> segments_;
  std::map<std::pair<semantics::ThreadId, semantics::ThreadId>, EventSet> beside_;
  std::map<std::pair<EventId, semantics::ThreadId>, bool> unbroken_;
};

}  // namespace riffle::checks
