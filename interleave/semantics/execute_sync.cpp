#include <algorithm>
#include <iterator>

#include "interleave/semantics/executor.hpp"

namespace riffle::semantics {

using model::Awaited;
using model::LockMode;
using model::Value;

namespace {

const model::Narrower kReentry{
    "Locks", model::Reason::Unsupported,
    "This takes a lock that the thread already holds. That is undefined for a std::shared_mutex, and depends on the "
    "kind "
    "of a pthread mutex. Take it once, or initialize the mutex in a constructor or a handler."};
const model::Narrower kUnlockOfAnother{
    "Locks", model::Reason::Unsupported,
    "This unlocks a mutex that the thread does not hold, which is undefined. If its caller takes the lock, make the "
    "caller the handler."};
const model::Narrower kUnlockInOtherMode{
    "Locks", model::Reason::Unsupported,
    "This unlocks a shared mutex in a mode in which it is not held, which is undefined. Pair lock with unlock, and "
    "lock_shared with unlock_shared."};
const model::Narrower kUnknownCount{
    "Waits", model::Reason::UnknownValue,
    "The count that this waits on is not known. Construct the object in a handler in the spec file."};
const model::Assumed kFailedTryLock{"Memory orders",
                                    "A thread whose trylock fails sees all that the holder did before it locked."};

}  // namespace

void Executor::hold(SlotId slot, LockMode mode) {
  self_.locks.insert(std::ranges::upper_bound(self_.locks, slot), slot);
  if (locks_nothing()) return;
  const LockState lock = action_.lock_in(slot);
  if (mode != LockMode::Shared) return action_.set_lock(slot, {action_.thread, lock.depth + 1});
  action_.set_threads(slot, lock.readers | ThreadSet::of(action_.thread));
  self_.shared.insert(std::ranges::upper_bound(self_.shared, slot), slot);
}

/// The threads that keep this one from taking the mutex.
ThreadSet Executor::blockers(const Value& mutex, LockMode mode) {
  const SlotId slot = action_.slot_at(SlotKind::Lock, mutex);
  const LockState lock = action_.lock_in(slot);
  tell_monitors(&Monitor::before_lock, mutex);
  // The thread's record says whether it is the owner, since one that ended with the lock may have had its number.
  const bool admits = (mode == LockMode::Shared && !lock.owner) || (mode == LockMode::Recursive && holds(slot));
  return admits ? ThreadSet() : lock.holders();
}

Executor::Result Executor::take(const Value& mutex, LockMode mode) {
  hold(action_.slot_at(mode == LockMode::Strand ? SlotKind::Strand : SlotKind::Lock, mutex), mode);
  narrator_.locked(mutex, mode);
  return Answer{1};
}

Executor::Result Executor::execute(const op::Lock& lock) {
  if (lock.mode == LockMode::Strand) return enter_strand(lock.mutex, false);
  const bool again = holds(action_.slot_at(SlotKind::Lock, lock.mutex));
  if (again && lock.no_reentry) {
    action_.note(kReentry.gap());
    return cut();
  }
  if (locks_nothing()) return again && lock.mode == LockMode::Exclusive ? block() : take(lock.mutex, lock.mode);
  const ThreadSet holders = blockers(lock.mutex, lock.mode);
  if (holders.empty()) return take(lock.mutex, lock.mode);
  action_.thread_moves.on_mutex = true;
  narrator_.blocked_on_mutex(lock.mutex, holders);
  return block(holders);
}

Executor::Result Executor::execute(const op::TryLock& lock) {
  if (lock.mode == LockMode::Strand) return enter_strand(lock.mutex, true);
  const bool again = holds(action_.slot_at(SlotKind::Lock, lock.mutex));
  if (locks_nothing()) return again && lock.mode == LockMode::Exclusive ? Answer{0} : take(lock.mutex, lock.mode);
  const bool free = blockers(lock.mutex, lock.mode).empty();
  if (free && !(lock.may_fail_spuriously && !action_.setting_up() && choices_.pick(2) == 1))
    return take(lock.mutex, lock.mode);
  move_.spurious = free;
  if (!lock.may_fail_spuriously && !again) {
    action_.note(kFailedTryLock.gap());
    learn_of_holder(lock.mutex);
  }
  narrator_.failed_to_lock(lock.mutex, lock.mode, free);
  return Answer{0};
}

Executor::Result Executor::execute(const op::Holds& query) {
  return Answer{holds(action_.slot_at(SlotKind::Lock, query.mutex)) ? 1 : 0};
}

// It is no error where a handler's caller may hold the mutex.
Executor::Result Executor::unlock_unheld(const Value& mutex, SlotId slot) {
  if (action_.setting_up()) return Answer{};
  const bool has_caller = world_.identity(action_.thread).parent < 0 && !model_.spec.closed_world &&
                          !model_.spec.handlers[self_.handler].is_main() &&
                          !std::ranges::binary_search(self_.released, slot);
  if (model_.checks_memory() && !has_caller && slots_[slot].key.kind == SlotKind::Lock) {
    return execute(
        op::Fail{.message = world_.name_of({mutex.id, mutex.bits}) + " is unlocked by one who does not hold it",
                 .memory_error = true});
  }
  action_.note(kUnlockOfAnother.gap());
  return Answer{};
}

Executor::Result Executor::execute(const op::Unlock& unlock) {
  const SlotId slot =
      action_.slot_at(unlock.mode == LockMode::Strand ? SlotKind::Strand : SlotKind::Lock, unlock.mutex);
  if (!holds(slot)) return unlock_unheld(unlock.mutex, slot);
  const bool shares = std::ranges::binary_search(self_.shared, slot);
  if (!locks_nothing() && unlock.mode == (shares ? LockMode::Exclusive : LockMode::Shared)) {
    const std::string name = world_.name_of({unlock.mutex.id, unlock.mutex.bits});
    if (model_.checks_memory())
      return execute(
          op::Fail{.message = name + " is unlocked by one who holds it in the other mode", .memory_error = true});
    action_.note(kUnlockInOtherMode.gap());
  }
  release(slot);
  narrator_.unlocked(unlock.mutex, unlock.mode);
  return Answer{};
}

void Executor::release(SlotId slot) {
  self_.locks.erase(std::ranges::find(self_.locks, slot));
  if (locks_nothing()) return;
  if (model_.checks_memory() && !std::ranges::binary_search(self_.released, slot))
    self_.released.insert(std::ranges::upper_bound(self_.released, slot), slot);
  LockState lock = action_.lock_in(slot);
  if (lock.owner) {
    action_.set_lock(slot, --lock.depth == 0 ? LockState() : lock);
  } else if (!holds(slot)) {
    action_.set_threads(slot, lock.readers & ~ThreadSet::of(action_.thread));
    std::erase(self_.shared, slot);
  }
  tell_monitors(&Monitor::after_unlock, slot);
}

void Executor::line_up(const Value& strand, ThreadId thread) {
  if (action_.setting_up() || !strand.is(Value::Kind::Shared)) return;
  const SlotId slot = action_.slot_at(SlotKind::StrandQueue, strand);
  std::vector<ThreadId> queue = world_.unpack_queue(action_.get(slot));
  queue.push_back(thread);
  action_.set(slot, world_.pack_queue(queue));
}

Executor::Result Executor::execute(const op::LineUp& request) {
  line_up(request.strand, action_.thread);
  return Answer{};
}

// A thread that is in the strand's queue waits for its turn. One that is not may enter whenever the strand is free,
// unless it only tries to.
Executor::Result Executor::enter_strand(const Value& strand, bool tries) {
  if (action_.setting_up()) return Answer{1};
  const SlotId slot = action_.slot_at(SlotKind::Strand, strand);
  const SlotId waiting = action_.slot_at(SlotKind::StrandQueue, strand);
  std::vector<ThreadId> queue = world_.unpack_queue(action_.get(waiting));
  const bool behind =
      !queue.empty() && queue[0] != action_.thread && (tries || std::ranges::count(queue, action_.thread) != 0);
  std::optional<ThreadId> ahead = action_.lock_in(slot).owner;
  if (!ahead && behind) ahead = queue[0];
  if (ahead && tries) return Answer{0};
  if (ahead) {
    action_.thread_moves.on_mutex = true;
    narrator_.blocked_on_strand(strand, *ahead);
    return block(ThreadSet::of(*ahead));
  }
  std::erase(queue, action_.thread);
  action_.set(waiting, world_.pack_queue(queue));
  return take(strand, LockMode::Strand);
}

Executor::Result Executor::enqueue(const Value& queue) {
  if (action_.setting_up()) return block();
  const SlotId slot = action_.slot_at(SlotKind::Waiters, queue);
  const ThreadSet waiters = action_.threads_in(slot) | ThreadSet::of(action_.thread);
  action_.set_threads(slot, waiters);
  if (!world_.crowd().empty() && !world_.crowd().meets(~waiters))
    action_.set(slots_.of(SlotKind::Crowded), Value::of(slot + 1));
  narrator_.began_to_wait(queue);
  return Answer{1};
}

Executor::Result Executor::execute(const op::Park& park) {
  const DataAccess access = access_to(park.target);
  if (!admit(access)) return std::nullopt;
  const std::optional<bool> unchanged = equal(load_word(access), park.expected);
  if (!unchanged) return std::nullopt;
  announce_read(access);
  return *unchanged ? enqueue(park.target.address) : Answer{0};
}

Executor::Result Executor::execute(const op::Sleep& sleep) {
  using Wakeup = Narrator::Wakeup;
  const SlotId slot = action_.slot_at(SlotKind::Waiters, sleep.queue);
  const ThreadSet waiters = action_.threads_in(slot);
  action_.thread_moves.may_idle = action_.operation->may_idle;
  Wakeup how = Wakeup::Notified;
  if (!waiters.contains(action_.thread)) {
    // The time may run out just as the notification comes.
    if (sleep.timed && choices_.pick(2) == 1) how = Wakeup::NotifiedTooLate;
  } else {
    // An untimed wait counts as blocked, though it has a move if it can wake spuriously.
    if (!sleep.timed) {
      narrator_.blocked_on_queue(sleep.queue);
      block();
    }
    move_.spurious = choices_.pick(2) == 1;
    if (move_.spurious ? !sleep.may_wake_spuriously : !sleep.timed) return std::nullopt;
    how = move_.spurious ? Wakeup::Spurious : Wakeup::TimedOut;
    action_.set_threads(slot, waiters & ~ThreadSet::of(action_.thread));
  }
  tell_monitors(&Monitor::after_wait);
  narrator_.woke(sleep.queue, how);
  return Answer{how == Wakeup::Notified || how == Wakeup::Spurious ? 1 : 0};
}

Executor::Result Executor::execute(const op::Notify& notify) {
  const SlotId slot = action_.slot_at(SlotKind::Waiters, notify.queue);
  const ThreadSet waiters = action_.threads_in(slot);
  const ThreadSet woken = notify.all || waiters.empty()
                              ? waiters
                              : ThreadSet::of(*std::ranges::next(
                                    waiters.begin(), static_cast<std::ptrdiff_t>(choices_.pick(waiters.size()))));
  action_.set_threads(slot, waiters & ~woken);
  for (const ThreadId thread : woken) hand_over_to(thread);
  narrator_.notified(notify.queue, woken);
  return Answer{};
}

Executor::Result Executor::execute(const op::Await& await) {
  const DataAccess access = access_to(await.target);
  if (access.slots.size() == 1) concretize_if_few(action_.get(access.slots[0]), model::Domain::kFew);
  const Value word = load_word(access);
  if (!word.known()) {
    action_.note(kUnknownCount.gap());
    return cut();
  }
  const bool wants_zero = await.awaited == Awaited::Zero || await.awaited == Awaited::ZeroThenSet;
  action_.thread_moves.may_idle = action_.operation->may_idle;
  if (wants_zero != (word.bits == 0)) {
    narrator_.blocked_on_word(await.target.address);
    return block();
  }
  tell_monitors(&Monitor::after_wait);
  if (model::only_reads(await.awaited)) {
    narrator_.awaited(await.target.address);
  } else {
    store(access, model::Bytes::of(Value::of(wants_zero ? 1 : word.bits - 1), await.target.size),
          DataWrite::Kind::Await);
  }
  return Answer{};
}

}  // namespace riffle::semantics
