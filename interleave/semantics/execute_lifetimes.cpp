// The Life of a shared object is a slot of its data. So it is refined as data is: until something changes it, looking
// at it is no step of its own.
#include <fmt/core.h>

#include <algorithm>

#include "interleave/machine/lifetimes.hpp"
#include "interleave/semantics/executor.hpp"

namespace riffle::semantics {

using model::LifeEvent;
using model::Value;

namespace {

const model::Assumed kKeptAlive{
    "Lifetimes",
    "The caller of {handler} keeps its object alive, so this does not destroy it until that has returned."};

op::Fail destroyed_while_locked(const std::string& mutex) {
  return {.message = mutex + " is destroyed while it is locked", .memory_error = true};
}

/// The data slot that has 1 + the offset of a mutex in the object which a thread held when it ended.
SlotId abandoned_lock_in(Slots& slots, model::ObjectId object) {
  return slots.covering(object, model::kLifeOffset + 8, 8).front();
}

}  // namespace

// A waiter that has been notified no longer uses the condition variable.
bool Executor::uses_life(const machine::Operation& operation) {
  if (operation.is<op::ChangeLife, op::Lend, op::Redeem>()) return true;
  if (operation.is<op::End>()) return model_.checks_memory() && !self_.locks.empty() && !action_.setting_up();
  if (!model_.sites[operation.site].checks.life) return false;
  const auto* sleep = operation.as_if<op::Sleep>();
  if (sleep) return action_.threads_in(action_.slot_at(SlotKind::Waiters, sleep->queue)).contains(action_.thread);
  return !operation.is<op::Holds>() && machine::use_of(operation.request);
}

bool Executor::is_kept_alive(const op::ChangeLife& change) {
  if (action_.setting_up() || (change.event != LifeEvent::Dying && change.event != LifeEvent::Free)) return false;
  const auto& [address, size, order] = change.target;
  const model::ObjectId origin = world_.machine().origin(address.id);
  const std::vector<model::Keeper>& keepers = model_.objects[origin].keepers;
  // A caller lets go after its call, which orders that before the death. But not if the calls let go by themselves.
  const bool counts_itself = world_.refinements().counted.contains(origin) &&
                             std::ranges::count(keepers, self_.handler, &model::Keeper::handler) != 0;
  for (const auto& [handler, offset] : keepers) {
    if (handler == self_.handler || offset < address.bits || offset >= address.bits + size) continue;
    if (has_finished(handler)) {
      if (!counts_itself) learn_of_handler(handler);
      continue;
    }
    action_.note(kKeptAlive.gap(model_.spec.handlers[handler].name()));
    return true;
  }
  return false;
}

// Another holder finds that out when it unlocks, unless it has ended.
std::optional<op::Fail> Executor::destroys_own_lock(const machine::Use& use) const {
  for (const SlotId lock : use.kind == machine::Use::Kind::Death ? self_.locks : std::vector<SlotId>()) {
    const auto [object, offset] = slots_[lock].address();
    if (slots_[lock].key.kind == SlotKind::Lock && object == use.address.id && offset >= use.address.bits &&
        offset < use.address.bits + use.size)
      return destroyed_while_locked(world_.name_of({object, offset}));
  }
  return std::nullopt;
}

Executor::Result Executor::execute_checked(const machine::Operation& operation) {
  if (operation.is<op::End>()) {
    for (const SlotId lock : self_.locks) {
      if (slots_[lock].key.kind != SlotKind::Lock) continue;
      const auto [object, offset] = slots_[lock].address();
      const SlotId slot = abandoned_lock_in(slots_, object);
      action_.set(slot, Value::of(1 + offset));
      slots_.mark_written(slot);
    }
    return execute_request(operation);
  }
  const machine::Use use = *machine::use_of(operation.request);
  const auto* change = operation.as_if<op::ChangeLife>();
  if (change && is_kept_alive(*change)) return cut();
  machine::Machine& machine = world_.machine();
  const SlotId slot = slots_.life_of(use.address.id);
  const model::Life& before = machine.lives()[action_.get(slot).bits];
  model::Life life = before;
  machine::LifeOutcome outcome = machine::apply(life, operation, model_, machine.origin(use.address.id));
  if (!outcome.error) outcome.error = destroys_own_lock(use);
  if (!outcome.error && use.kind == machine::Use::Kind::Death && !action_.setting_up()) {
    const SlotId abandoned = abandoned_lock_in(slots_, use.address.id);
    const std::int64_t offset =
        slots_.read_is_visible(abandoned, operation.site) ? action_.get(abandoned).bits - 1 : -1;
    if (offset >= use.address.bits && offset < use.address.bits + use.size)
      outcome.error = destroyed_while_locked(world_.name_of({use.address.id, offset}));
  }
  if (outcome.error && !is_put_off(outcome.since)) return execute(*outcome.error);
  if (outcome.assumption) action_.note(*outcome.assumption);
  if (life != before) {
    action_.set(slot, Value::of(machine.lives().intern(life)));
    if (!action_.setting_up()) slots_.mark_written(slot);
    if (change) narrator_.changed_life(*change);
  }
  return operation.is<op::ChangeLife, op::Lend, op::Redeem>() ? Answer{outcome.answer} : execute_request(operation);
}

}  // namespace riffle::semantics
