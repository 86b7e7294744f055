// Runs the code as a hint would have it: with a critical section that lasts longer, a lock or an owner added, or a
// join.
//
// A thread is in at most one patched section. Its own Turn slot holds that patch's number, from 1, and the lock that
// the section keeps. A section that is entered inside another is not patched, which can only fail the hint's check.
#include <algorithm>

#include "interleave/semantics/executor.hpp"

namespace riffle::semantics {

using model::LockMode;
using model::Value;
using Kind = Remedy::Kind;

namespace {

// The key of the Turn slot that counts the threads between a death and their end, under JoinEarlier.
constexpr int kTearingDown = -1;

Value section(std::uint32_t number, SlotId lock = 0) { return {Value::Kind::Bits, number, lock}; }

Location line_of(const model::Model& model, const machine::Operation& operation) {
  const Location& at = model.sites[operation.at].at;
  return {at.file, at.line};
}

}  // namespace

bool Executor::perform_patched() {
  const machine::Operation& operation = *action_.operation;
  const Location line = line_of(model_, operation);
  const bool dies = operation.is<op::ChangeLife>() && world_.identity(action_.thread).parent < 0;
  for (std::uint32_t number = 0; const Patch& patch : world_.rules().patches) {
    ++number;
    if (patch.line != line) continue;
    if (patch.kind == Kind::Join && dies && waits_for_tasks(patch)) return false;
    if (action_.get(section_slot()).id != 0) continue;
    if (patch.kind == Kind::TakeLock && model_.sites[operation.site].checks.race) {
      if (const std::optional<bool> taken = take_added_lock(number)) return *taken;
    } else if (patch.kind == Kind::JoinEarlier && dies) {
      const SlotId count = slots_.of(SlotKind::Turn, kTearingDown);
      action_.set(count, Value::of(action_.get(count).bits + 1));
      action_.set(section_slot(), section(number));
    } else if (patch.kind == Kind::CopyOwner && patch.handler == self_.handler && operation.is<op::Unlock>()) {
      action_.set(section_slot(), section(number));
    } else if (patch.kind == Kind::OneSection && patch.handler == self_.handler) {
      action_.set(slots_.of(SlotKind::Turn), Turn{action_.thread}.pack());
      action_.set(section_slot(), section(number));
    }
  }
  if (!finish(skips_for_section(operation) ? Answer{1} : execute_operation(operation))) return false;
  if (!move_.halts) leave_section();
  return true;
}

// To take it is a move of its own. Gives whether the thread could, or nothing if it holds the mutex already.
std::optional<bool> Executor::take_added_lock(std::uint32_t number) {
  const auto [object, offset] = world_.rules().patches[number - 1].mutex;
  const SlotId lock = slots_.of(SlotKind::Lock, object, offset);
  if (holds(lock)) return std::nullopt;
  if (const ThreadSet holders = action_.lock_in(lock).holders(); !holders.empty()) return block(holders).has_value();
  hold(lock, LockMode::Exclusive);
  action_.set(section_slot(), section(number, lock));
  world_.set_record(action_.thread, action_.state, self_);
  return true;
}

bool Executor::waits_for_tasks(const Patch& patch) {
  for (ThreadId other = 0; other < world_.room_for_threads(); ++other) {
    const ThreadStatus::Phase phase = status_of(other).phase;
    if (phase != ThreadStatus::Phase::Running && phase != ThreadStatus::Phase::Detached) continue;
    const Identity& who = world_.identity(other);
    if (patch.own_tasks ? who.parent == action_.thread : who.handler == patch.handler)
      return !block(ThreadSet::of(other));
  }
  return false;
}

// A lock that is kept is not released, and not taken again either. The trace still shows both, for the next patch.
bool Executor::skips_for_section(const machine::Operation& operation) {
  const std::vector<Patch>& patches = world_.rules().patches;
  const Value inside = action_.get(section_slot());
  if (const auto* lock = operation.as_if<op::Lock>(); lock && inside.id != 0) {
    const SlotId slot = action_.slot_at(SlotKind::Lock, lock->mutex);
    if (patches[inside.id - 1].kind != Kind::KeepLock || slot != inside.bits) return false;
    action_.set(section_slot(), {});
    if (lock->mode != LockMode::Shared && std::ranges::count(self_.shared, slot) != 0) {
      release(slot);
      return false;
    }
    narrator_.locked(lock->mutex, lock->mode);
    return true;
  }
  const auto* unlock = operation.as_if<op::Unlock>();
  if (!unlock || inside.id != 0) return false;
  const SlotId slot = action_.slot_at(SlotKind::Lock, unlock->mutex);
  const auto keeps = std::ranges::find_if(patches, [&](const Patch& patch) {
    return patch.kind == Kind::KeepLock && patch.handler == self_.handler && patch.line == line_of(model_, operation);
  });
  if (keeps == patches.end() || !holds(slot)) return false;
  action_.set(section_slot(), section(keeps - patches.begin() + 1, slot));
  narrator_.unlocked(unlock->mutex, unlock->mode);
  return true;
}

// No critical section lasts across a wait.
void Executor::leave_section() {
  const Value inside = action_.get(section_slot());
  if (inside.id == 0) return;
  const Patch& patch = world_.rules().patches[inside.id - 1];
  if (patch.kind == Kind::JoinEarlier) {
    if (!action_.operation->is<op::End>()) return;
    const SlotId count = slots_.of(SlotKind::Turn, kTearingDown);
    action_.set(count, Value::of(action_.get(count).bits - 1));
    return action_.set(section_slot(), {});
  }
  if (self_.phase == Record::Phase::Running) {
    const machine::Operation& next = world_.machine().pending(self_.local);
    const Location line = line_of(model_, next);
    const bool beyond = patch.kind == Kind::TakeLock ? line != patch.line : patch.beyond.contains(line);
    if (!beyond && !next.is<op::Enqueue, op::Park, op::Sleep, op::Await, op::Join, op::JoinTasks, op::Exit, op::Abandon,
                            op::End>())
      return;
  }
  action_.set(section_slot(), {});
  const auto lock = static_cast<SlotId>(inside.bits);
  if (patch.kind == Kind::OneSection) return action_.set(slots_.of(SlotKind::Turn), {});
  if (patch.kind == Kind::CopyOwner || !holds(lock)) return;
  release(lock);
  world_.set_record(action_.thread, action_.state, self_);
}

// A death that a patch would put off still happens here, but is no error for the thread that it would wait for.
bool Executor::is_put_off(model::SiteId death) {
  if (!is_patched()) return false;
  if (const std::uint32_t number = action_.get(section_slot()).id) {
    const Location& at = model_.sites[death].at;
    if (world_.rules().patches[number - 1].deaths.contains({at.file, at.line})) return true;
  }
  // To move a join in front of some deaths is to move them behind it, so to the end of the thread that joins. If that
  // joins no task, they outlast it, and fail then.
  const auto covers = [&](const Patch& patch) {
    return patch.kind == Kind::JoinEarlier && patch.handler == self_.handler;
  };
  return std::ranges::any_of(world_.rules().patches, covers) && world_.identity(action_.thread).parent >= 0 &&
         action_.get(slots_.of(SlotKind::Turn, kTearingDown)).bits != 0;
}

}  // namespace riffle::semantics
