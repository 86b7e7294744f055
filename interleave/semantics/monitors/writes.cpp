// The input of `serializable`: whether a call has written shared state. Locks and reference counts do not count, and
// neither does a read-modify-write that changes nothing.
#include <algorithm>

#include "interleave/semantics/action.hpp"
#include "interleave/semantics/monitors/monitors.hpp"

namespace riffle::semantics::monitors {
namespace {

class Writes final : public Monitor {
 public:
  void after_write(Action& action, const DataWrite& write) override {
    const bool stores = write.kind == DataWrite::Kind::Store;
    if (action.model.sites[action.operation->site].changes_outcome) {
      const auto changes = [&](SlotId slot) { return write.before.get(slot) != action.state.get(slot); };
      if (stores || std::ranges::any_of(write.slots, changes)) note(action);
    } else if (!stores) {
      for (const SlotId slot : write.slots) action.world.outcomes().leave_out(action.slots[slot]);
    }
  }

  void after_operation(Action& action, const machine::Answer* answer) override {
    if (!answer || !action.operation || action.operation->is<machine::op::End>()) return;
    if (action.operation->is<machine::op::Spawn>()) note(action);
    if (action.self.locks != action.before.locks) action.self.wrote = action.before.wrote;
  }

  // What looked like taking a spinlock has set a flag for good.
  void before_end(Action& action) override {
    const auto is_flag = [&](SlotId lock) { return action.slots[lock].key.kind == SlotKey::Kind::Data; };
    if (action.world.makes_call(action.thread) &&
        (action.self.wrote || std::ranges::any_of(action.self.locks, is_flag)))
      action.set(action.slots.of(SlotKey::Kind::Wrote, action.thread), model::Value::of(1));
  }

 private:
  static void note(Action& action) { action.self.wrote = action.world.makes_call(action.thread); }
};

}  // namespace

std::unique_ptr<Monitor> writes() { return std::make_unique<Writes>(); }

}  // namespace riffle::semantics::monitors
