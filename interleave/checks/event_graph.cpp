#include "interleave/checks/event_graph.hpp"

#include <algorithm>

namespace riffle::checks {

using model::Order;
using semantics::MemoryEvent;
using semantics::SlotId;
using semantics::ThreadId;
using Role = MemoryEvent::Role;

namespace {

bool is_sequential(Order order) { return order == Order::Sequential; }

/// Whether it is a Spawn or a Join of that thread.
bool names(const MemoryEvent& event, Role role, ThreadId thread) {
  return event.role == role && std::cmp_equal(event.address.first, thread);
}

bool overlap(const MemoryEvent& a, const MemoryEvent& b) {
  return a.role == Role::Publish || b.role == Role::Publish ||
         (a.address.second < b.address.second + b.size && b.address.second < a.address.second + a.size);
}

}  // namespace

bool reads(const MemoryEvent& event) { return event.role == Role::Read || event.role == Role::Update; }
bool writes(const MemoryEvent& event) { return event.accesses_memory() && event.role != Role::Read; }
bool is_atomic(const MemoryEvent& event) { return event.accesses_memory() && event.order != Order::Plain; }

EventGraph::EventGraph(const semantics::Semantics& semantics)
    : semantics_(semantics),
      order_(semantics.program_order()),
      next_(order_.events.size()),
      partners_(size()),
      linked_(size()) {
  for (const auto& [from, to] : order_.edges.values()) next_[from].push_back(to);
  std::ranges::for_each(next_, std::ranges::sort);
  std::map<model::ObjectId, std::vector<EventId>> by_object;
  std::vector<EventId> synchronizing;
  for (EventId id = 0; id < size(); ++id) {
    const MemoryEvent& event = (*this)[id];
    if (event.accesses_memory()) by_object[event.address.first].push_back(id);
    if (is_atomic(event)) atomics_[event.address].push_back(id);
    if (event.synchronizes()) synchronizing.push_back(id);
  }
  const auto link = [&](const std::vector<EventId>& events, const auto& related) {
    for (const EventId one : events) {
      for (const EventId other : events) {
        if ((*this)[one].thread == (*this)[other].thread || !related(one, other)) continue;
        partners_[one].push_back(other);
        linked_[one] = linked_[other] = true;
      }
    }
  };
  for (const auto& [object, events] : by_object)
    link(events, [&](EventId one, EventId other) { return conflict(one, other); });
  link(synchronizing, [&](EventId from, EventId to) { return hands_over(from, to); });
}

// Two atomic reads are related too, through a third thread's write that only the later one sees.
bool EventGraph::conflict(EventId one, EventId other) {
  const MemoryEvent& a = (*this)[one];
  const MemoryEvent& b = (*this)[other];
  if (!overlap(a, b) || (!writes(a) && !writes(b) && !(is_atomic(a) && is_atomic(b) && others_write(one, other))))
    return false;
  return semantics_.may_overlap(a.thread, b.thread) && !apart(one, b.thread) && !apart(other, a.thread);
}

bool EventGraph::hands_over(EventId from, EventId to) const {
  const MemoryEvent& a = (*this)[from];
  const MemoryEvent& b = (*this)[to];
  switch (a.role) {
    case Role::Spawn: return b.role == Role::Start && std::cmp_equal(b.thread, a.address.first);
    case Role::Unlock: return b.role == Role::Lock && a.address == b.address && !(a.shares_lock && b.shares_lock);
    case Role::Notify: return b.role == Role::Wake && a.address == b.address;
    case Role::End:
      if (b.role == Role::Join) return std::cmp_equal(a.thread, b.address.first);
      if (semantics_.identity(a.thread).parent >= 0) return b.role == Role::JoinTasks;
      if (b.role != Role::Start || semantics_.identity(b.thread).parent >= 0) return false;
      // A request of a pool may be any handler.
      return std::ranges::any_of(semantics_.model().spec.handlers, [&, index = -1](const spec::Handler& later) mutable {
        const int handler = semantics_.identity(b.thread).handler;
        const int ended = semantics_.identity(a.thread).handler;
        return (++index == handler || handler == semantics::Identity::kPooled) &&
               (ended == semantics::Identity::kPooled ? !later.after.empty()
                                                      : std::ranges::count(later.after, ended) != 0);
      });
    default: return false;
  }
}

/// What can follow `from` without a barrier in between.
EventGraph::EventSet EventGraph::reach(const std::vector<EventId>& from,
                                       const std::function<bool(EventId)>& barrier) const {
  EventSet seen(size());
  for (std::vector<EventId> open = from; !open.empty();) {
    const EventId at = open.back();
    open.pop_back();
    for (const EventId to : next_[at]) {
      if (!seen[to] && !barrier(to)) open.push_back(to);
      seen[to] = true;
    }
  }
  return seen;
}

// Whether `id` comes before the spawn of `other` or after its join, on every path.
bool EventGraph::apart(EventId id, ThreadId other) {
  const ThreadId own = (*this)[id].thread;
  const auto [known, added] = beside_.try_emplace({own, other});
  if (!added) return !known->second[id];
  std::vector<EventId> spawns;
  for (EventId at = 0; at < size(); ++at) {
    if (names((*this)[at], Role::Spawn, other)) spawns.push_back(at);
  }
  const bool only_parent =
      !spawns.empty() && std::ranges::all_of(spawns, [&](EventId at) { return (*this)[at].thread == own; });
  known->second = only_parent ? reach(spawns, [&](EventId at) { return names((*this)[at], Role::Join, other); })
                              : EventSet(size(), true);
  return !known->second[id];
}

bool EventGraph::is_fence(EventId id, bool (*strong)(Order)) const {
  return (*this)[id].role == Role::Fence && strong((*this)[id].order);
}

/// What can follow these reads of one location before a fence or another read there acquires. A read after a store of
/// the thread's own does not, since that store has ended the release sequence.
EventGraph::EventSet EventGraph::unacquired_after(const std::vector<EventId>& loads) const {
  const auto is_there = [&](EventId at) { return (*this)[at].address == (*this)[loads[0]].address; };
  const auto is_acquire_fence = [&](EventId at) { return is_fence(at, model::acquires); };
  const auto acquires = [&](EventId at) {
    return is_acquire_fence(at) || (reads((*this)[at]) && is_there(at) && model::acquires((*this)[at].order));
  };
  EventSet open = reach(loads, acquires);
  std::vector<EventId> stores;
  for (EventId at = 0; at < size(); ++at) {
    if (open[at] && (*this)[at].role == Role::Store && is_there(at)) stores.push_back(at);
  }
  const EventSet past_store = reach(stores, is_acquire_fence);
  for (EventId at = 0; at < size(); ++at) open[at] = open[at] || past_store[at];
  return open;
}

// A read after a store takes in another thread's write only if it gives another value.
EventGraph::EventSet EventGraph::unacquired_after_store(EventId store) const {
  const MemoryEvent& own = (*this)[store];
  const auto sees_more = [&](EventId at) {
    const MemoryEvent& one = (*this)[at];
    return reads(one) && is_atomic(one) && one.address == own.address && one.value != own.value;
  };
  EventSet open = reach({store}, sees_more);
  std::vector<EventId> relaxed;
  for (const EventId at : atomics_.at(own.address)) {
    if (open[at] && sees_more(at) && !model::acquires((*this)[at].order)) relaxed.push_back(at);
  }
  const EventSet unfenced = unacquired_after(relaxed);
  for (EventId at = 0; at < size(); ++at) open[at] = open[at] || unfenced[at];
  return open;
}

// A spinlock's unlock: its thread acquired the previous unlock when it took the lock, and nobody has unlocked since.
bool EventGraph::is_spinlock_release(EventId store) const {
  const MemoryEvent& event = (*this)[store];
  const auto is_that_lock = [&](SlotId lock) {
    const semantics::Slot& slot = semantics_.slots()[lock];
    return slot.key.kind == semantics::SlotKey::Kind::Data && slot.address() == event.address;
  };
  if (event.role != Role::Store || std::ranges::none_of(event.locks, is_that_lock)) return false;
  std::vector<EventId> relaxed = atomics_.at(event.address);
  std::erase_if(relaxed,
                [&](EventId at) { return (*this)[at].role != Role::Update || model::acquires((*this)[at].order); });
  return model::releases(event.order) && !unacquired_after(relaxed)[store];
}

const std::vector<Segment>& EventGraph::segments_from(EventId first) {
  const auto [known, added] = segments_.try_emplace(first);
  if (!added) return known->second;
  const MemoryEvent& start = (*this)[first];
  const EventSet later = reach({first}, [](EventId) { return false; });
  const auto before_fence = [&](bool (*strong)(Order)) {
    return reach({first}, [&](EventId at) { return is_fence(at, strong); });
  };
  const EventSet unfenced = before_fence(is_sequential);
  const EventSet no_acquire_fence = before_fence(model::acquires);
  const EventSet no_release_fence = before_fence(model::releases);
  const bool acquired =
      (reads(start) && model::acquires(start.order)) || (is_atomic(start) && is_spinlock_release(first));
  const EventSet unacquired = !is_atomic(start) || acquired ? EventSet(size(), !acquired)
                              : reads(start)                ? unacquired_after({first})
                                                            : unacquired_after_store(first);
  std::map<semantics::Address, EventSet> unreleased;
  const auto releasing = [&](EventId at) {
    return writes((*this)[at]) && (model::releases((*this)[at].order) || !no_release_fence[at]);
  };
  const auto released = [&](EventId last) {
    const semantics::Address& address = (*this)[last].address;
    // Since C++20 the thread's own later store ends a release sequence like anyone's.
    const auto ends_sequence = [&](EventId at) {
      return later[at] && (*this)[at].role == Role::Store && !releasing(at);
    };
    if (std::ranges::any_of(atomics_.at(address), ends_sequence)) return false;
    const auto is_foreign_store = [&](EventId at) {
      return (*this)[at].role == Role::Store && (*this)[at].thread != start.thread;
    };
    if (!releasing(last) && std::ranges::any_of(atomics_.at(address), is_foreign_store)) return false;
    const auto [open, fresh] = unreleased.try_emplace(address);
    if (fresh)
      open->second = reach({first}, [&](EventId at) { return (*this)[at].address == address && releasing(at); });
    return releasing(last) || !open->second[last];
  };
  for (EventId last = 0; last < size(); ++last) {
    if (!later[last] || !linked_[last]) continue;
    known->second.push_back({first, last, acquired || (reads(start) && !no_acquire_fence[last]), !unacquired[last],
                             is_atomic((*this)[last]) && released(last), !unfenced[last]});
  }
  return known->second;
}

bool EventGraph::excluded(EventId one, EventId other) const {
  const MemoryEvent& a = (*this)[one];
  const MemoryEvent& b = (*this)[other];
  // Whether a spinlock orders anything is up to its own memory orders.
  return std::ranges::any_of(a.locks, [&](SlotId lock) {
    return semantics_.slots()[lock].key.kind != semantics::SlotKey::Kind::Data &&
           std::ranges::count(b.locks, lock) != 0 &&
           (std::ranges::count(a.shared, lock) == 0 || std::ranges::count(b.shared, lock) == 0);
  });
}

bool EventGraph::sequence_is_unbroken(EventId write, ThreadId reader) {
  const auto [known, added] = unbroken_.try_emplace({write, reader});
  if (!added) return known->second;
  const MemoryEvent& release = (*this)[write];
  // A failed attempt to take a spinlock comes between the holder's acquire and its store.
  const bool after_unlock = is_spinlock_release(write) || !model::releases(release.order);
  return known->second = std::ranges::all_of(atomics_.at(release.address), [&](EventId at) {
           const MemoryEvent& one = (*this)[at];
           return one.role != Role::Store || one.thread == release.thread || one.thread == reader ||
                  (apart(at, release.thread) && apart(at, reader)) || (after_unlock && is_spinlock_release(at));
         });
}

bool EventGraph::ends_before_reuse(EventId id) const {
  const EventSet next = reach({id}, [&](EventId at) { return (*this)[at].role != Role::Point; });
  const ThreadId thread = (*this)[id].thread;
  bool ends = false;
  std::vector<EventId> spawns;
  for (EventId at = 0; at < size(); ++at) {
    ends = ends || (next[at] && (*this)[at].role == Role::End);
    if (names((*this)[at], Role::Spawn, thread)) spawns.push_back(at);
  }
  const EventSet unjoined = reach(spawns, [&](EventId at) {
    return names((*this)[at], Role::Join, thread) || (*this)[at].role == Role::JoinTasks;
  });
  return ends && std::ranges::any_of(spawns, [&](EventId at) {
           return unjoined[at] || (*this)[at].thread != (*this)[spawns[0]].thread;
         });
}

bool EventGraph::is_sequential_at(EventId at) const {
  return std::ranges::all_of(atomics_.at((*this)[at].address),
                             [&](EventId other) { return is_sequential((*this)[other].order); });
}

bool EventGraph::has_weak_write(EventId at) const {
  return std::ranges::any_of(atomics_.at((*this)[at].address), [&](EventId other) {
    return writes((*this)[other]) && !is_sequential((*this)[other].order);
  });
}

bool EventGraph::others_write(EventId one, EventId other, bool plainly) const {
  return std::ranges::any_of(atomics_.at((*this)[one].address), [&](EventId at) {
    const MemoryEvent& third = (*this)[at];
    if (!writes(third) || third.thread == (*this)[other].thread) return false;
    return third.thread != (*this)[one].thread || (plainly && !model::releases(third.order));
  });
}

}  // namespace riffle::checks
