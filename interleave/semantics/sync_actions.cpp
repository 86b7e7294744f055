// A lock's slot holds its owner + 1 and how often that has locked it, or 0 and the set of its readers.
// A queue's slot holds the set of its waiters.
#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "interleave/model/approximation.hpp"
#include "interleave/semantics/action.hpp"

namespace riffle::semantics {

using machine::Answer;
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
const model::Narrower kUnknownCount{
    "Waits", model::Reason::UnknownValue,
    "The count that this waits on is not known. Construct the object in a handler in the spec file."};
const model::Assumed kFailedTryLock{"Memory orders",
                                    "A thread whose trylock fails sees all that the holder did before it locked."};

ThreadSet members(const Value& value) { return static_cast<ThreadSet>(value.bits); }
Value set_of(ThreadSet threads) { return Value::of(static_cast<std::int64_t>(threads)); }

std::vector<ThreadId> listed(ThreadSet threads) {
  std::vector<ThreadId> all;
  for (; threads != 0; threads &= threads - 1) all.push_back(std::countr_zero(threads));
  return all;
}

}  // namespace

SlotId Action::sync_slot(SlotKind kind) { return slots_.of(kind, operation_->address.id, operation_->address.bits); }

std::string Action::sync_name() const {
  return narrate_ ? world_.name_of({operation_->address.id, operation_->address.bits}) : "";
}

Step* Action::tell_sync(Primitive primitive, SlotKind kind, std::string note) {
  Step* step = tell(primitive, sync_name(), std::move(note));
  if (step) {
    step->location = sync_slot(kind);
    // Only the spec's strands have names.
    if (kind == SlotKind::Strand && !step->cell.starts_with("strand ")) step->cell = "an Asio strand";
    step->shared = kind == SlotKind::Lock && static_cast<LockMode>(operation_->variant) == LockMode::Shared;
  }
  return step;
}

void Action::hold(SlotId slot, LockMode mode) {
  self_.locks.insert(std::ranges::upper_bound(self_.locks, slot), slot);
  // Set-up runs alone, so only its own record tells of its locks.
  if (setting_up()) return;
  const Value state = get(slot);
  set(slot, mode == LockMode::Shared ? set_of(members(state) | bit(thread_))
                                     : Value{.id = static_cast<std::uint32_t>(thread_ + 1), .bits = state.bits + 1});
  if (mode == LockMode::Shared) self_.shared.insert(std::ranges::upper_bound(self_.shared, slot), slot);
}

Action::Result Action::lock() {
  const auto mode = static_cast<LockMode>(operation_->variant);
  if (mode == LockMode::Strand) return setting_up() ? Answer{1} : enter_strand();
  const SlotId slot = sync_slot(SlotKind::Lock);
  const bool tries = operation_->kind == Operation::Kind::TryLock;
  const bool again = std::ranges::count(self_.locks, slot) != 0;
  if (again && !tries && operation_->flag) {
    note(kReentry.gap());
    return cut();
  }
  if (setting_up()) {
    if (again && mode == LockMode::Exclusive) return tries ? Answer{0} : block(0, {}, {});
    hold(slot, mode);
    return Answer{1};
  }
  const Value state = get(slot);
  check_path(model::kScheduling);
  ThreadSet holders = state.id != 0 ? bit(static_cast<int>(state.id) - 1) : members(state);
  // A thread that has ended with the lock may have had this one's number.
  if ((mode == LockMode::Shared && state.id == 0) || (mode == LockMode::Recursive && again)) holders = 0;
  if (tries && (holders != 0 || (operation_->flag && choices_.pick(2) == 1))) {
    draft_.move.spurious = holders == 0;
    if (!operation_->flag && !again) note(kFailedTryLock.gap());
    tell_sync(Primitive::Read, SlotKind::Lock, holders == 0 ? "try_lock fails spuriously" : "try_lock fails");
    return Answer{0};
  }
  if (holders != 0) {
    outlook_.on_mutex = true;
    std::vector<std::string> names;
    for (const ThreadId holder : listed(narrate_ ? holders : 0))
      names.push_back(holder == thread_ ? "itself" : label(holder));
    return block(holders, sync_name(), fmt::format("held by {}", fmt::join(names, " and ")));
  }
  hold(slot, mode);
  tell_sync(Primitive::Lock, SlotKind::Lock, mode == LockMode::Shared ? "shared" : "");
  return Answer{1};
}

Action::Result Action::holds() {
  return Answer{std::ranges::count(self_.locks, sync_slot(SlotKind::Lock)) != 0 ? 1 : 0};
}

Action::Result Action::unlock() {
  const bool strand = static_cast<LockMode>(operation_->variant) == LockMode::Strand;
  const SlotId slot = sync_slot(strand ? SlotKind::Strand : SlotKind::Lock);
  const auto held = std::ranges::find(self_.locks, slot);
  if (held == self_.locks.end()) {
    if (!setting_up()) note(kUnlockOfAnother.gap());
    return Answer{};
  }
  self_.locks.erase(held);
  if (setting_up()) return Answer{};
  self_.mid_update = 0;
  Value state = get(slot);
  if (state.id != 0) {
    set(slot, --state.bits == 0 ? Value{} : state);
  } else if (std::ranges::count(self_.locks, slot) == 0) {
    set(slot, set_of(members(state) & ~bit(thread_)));
    std::erase(self_.shared, slot);
  }
  strand ? tell_sync(Primitive::Suspend, SlotKind::Strand) : tell_sync(Primitive::Unlock, SlotKind::Lock);
  return Answer{};
}

void Action::line_up(ThreadId thread) {
  if (setting_up() || !operation_->address.is(Value::Kind::Shared)) return;
  const SlotId slot = sync_slot(SlotKind::Line);
  std::vector<ThreadId> line = world_.lines_[get(slot).id];
  line.push_back(thread);
  set(slot, {.id = world_.lines_.intern(line)});
}

Action::Result Action::enter_strand() {
  const SlotId slot = sync_slot(SlotKind::Strand);
  const SlotId waiting = sync_slot(SlotKind::Line);
  std::vector<ThreadId> line = world_.lines_[get(waiting).id];
  const bool tries = operation_->kind == Operation::Kind::TryLock;
  const bool behind = !line.empty() && line[0] != thread_ && (tries || std::ranges::count(line, thread_) != 0);
  const ThreadId ahead = get(slot).id != 0 ? static_cast<ThreadId>(get(slot).id) - 1 : behind ? line[0] : -1;
  if (ahead >= 0 && tries) return Answer{0};
  if (ahead >= 0) {
    outlook_.on_mutex = true;
    return block(bit(ahead), sync_name(), narrate_ ? "behind " + label(ahead) : "");
  }
  std::erase(line, thread_);
  set(waiting, {.id = world_.lines_.intern(line)});
  hold(slot, LockMode::Strand);
  tell_sync(Primitive::Enter, SlotKind::Strand);
  return Answer{1};
}

Action::Result Action::enqueue() {
  if (setting_up()) return block(0, {}, {});
  const SlotId slot = sync_slot(SlotKind::Queue);
  set(slot, set_of(members(get(slot)) | bit(thread_)));
  tell_sync(Primitive::Wait, SlotKind::Queue);
  return Answer{1};
}

Action::Result Action::park() {
  const std::vector<SlotId> slots = accessed();
  if (!admit(slots)) return std::nullopt;
  const std::optional<bool> unchanged =
      equal(load(slots).whole(operation_->size).value_or(Value::unknown()), operation_->operand);
  if (!unchanged) return std::nullopt;
  observe(slots);
  return *unchanged ? enqueue() : Answer{0};
}

Action::Result Action::sleep() {
  const SlotId slot = sync_slot(SlotKind::Queue);
  const ThreadSet waiters = members(get(slot));
  self_.mid_update = 0;
  outlook_.may_idle = operation_->may_idle;
  if ((waiters & bit(thread_)) == 0) {
    // The time may run out just as the notification comes.
    const bool late = operation_->flag && choices_.pick(2) == 1;
    tell_sync(Primitive::Wake, SlotKind::Queue, late ? "notified, but timed out" : "notified");
    return Answer{late ? 0 : 1};
  }
  if (!operation_->flag) block(0, sync_name(), "no notification comes");
  const bool spurious = choices_.pick(2) == 1;
  if (spurious ? operation_->variant == 0 : !operation_->flag) return std::nullopt;
  draft_.move.spurious = spurious;
  set(slot, set_of(waiters & ~bit(thread_)));
  tell_sync(Primitive::Wake, SlotKind::Queue, spurious ? "spuriously" : "timed out");
  return Answer{spurious ? 1 : 0};
}

Action::Result Action::notify() {
  const SlotId slot = sync_slot(SlotKind::Queue);
  const ThreadSet waiters = members(get(slot));
  ThreadSet woken = waiters;
  if (operation_->variant == 0 && waiters != 0) woken = bit(listed(waiters)[choices_.pick(std::popcount(waiters))]);
  set(slot, set_of(waiters & ~woken));
  std::vector<std::string> names;
  for (const ThreadId thread : listed(narrate_ ? woken : 0)) names.push_back(label(thread));
  tell_sync(Primitive::Notify, SlotKind::Queue,
            names.empty() ? "nobody is waiting" : fmt::format("wakes {}", fmt::join(names, " and ")));
  return Answer{};
}

Action::Result Action::await() {
  const std::vector<SlotId> slots = accessed();
  if (slots.size() == 1) resolve(get(slots[0]));
  const Value word = load(slots).whole(operation_->size).value_or(Value::unknown());
  if (!word.known()) {
    note(kUnknownCount.gap());
    return cut();
  }
  const auto awaited = static_cast<Awaited>(operation_->variant);
  const bool wants_zero = awaited == Awaited::Zero || awaited == Awaited::ZeroThenSet;
  outlook_.may_idle = operation_->may_idle;
  if (wants_zero != (word.bits == 0)) return block(0, sync_name(), "it is never released");
  self_.mid_update = 0;
  if (awaited == Awaited::Zero || awaited == Awaited::NonZero) {
    tell_sync(Primitive::Await, SlotKind::Queue);
  } else {
    store(slots, model::Bytes::of(Value::of(wants_zero ? 1 : word.bits - 1), operation_->size), Primitive::Update);
    if (world_.rules_.atomic_steps) set(slots_.of(SlotKind::Turn), {});
  }
  return Answer{};
}

}  // namespace riffle::semantics
