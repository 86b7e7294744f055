// A constraint bounds the search. A thread whose write leaves one false goes on to its next unlock, wait or end, so
// that its update is whole, and others run beside it as ever. If the constraint is still false there, the state is held
// back: it is judged, and Semantics::moves_of gives no thread a move.
#include <algorithm>

#include "interleave/semantics/monitors/monitors.hpp"

namespace riffle::semantics::monitors {
namespace {

namespace op = machine::op;

template <class Test>
PropertySet constraints_where(const spec::Declarations& spec, Test test) {
  PropertySet found = 0;
  for (int index = 0; const spec::Property& property : spec.properties) {
    if (property.kind == spec::Property::Kind::Constraint && test(property)) found |= bit(index);
    ++index;
  }
  return found;
}

/// Properties speak of cells only once set-up has ended, but a thread that it has started can count for ever before.
class AsIfSetUp final : public Reader {
 public:
  explicit AsIfSetUp(Action& action) : action_(action) {}

  Content get(SlotId slot) override {
    const SlotKey& key = action_.slots[slot].key;
    const bool ends_setup = key.kind == SlotKey::Kind::Finished && key.first == action_.model.constructors;
    return ends_setup && !action_.constructs() ? action_.slots.content(model::Value::of(1)) : action_.state.get(slot);
  }

 private:
  Action& action_;
};

PropertySet false_among(Action& action, PropertySet constraints) {
  AsIfSetUp state(action);
  PropertySet found = 0;
  for (; constraints != 0; constraints &= constraints - 1) {
    const int index = std::countr_zero(constraints);
    if (action.cells.any(index, state, false)) found |= bit(index);
  }
  return found;
}

void hold_back_if_false(Action& action, PropertySet constraints) {
  const PropertySet broken = false_among(action, constraints);
  if (broken == 0) return;
  action.set(action.slots.of(SlotKey::Kind::HeldBack), model::Value::of(static_cast<std::int64_t>(broken)));
  action.state.move.progress = true;
  // The thread's update is as whole as it will get, so invariants are due.
  action.self.mid_update = 0;
}

/// A loop under no lock counts as a wait: it may be a spin, or never get to anything else.
bool is_about_to_wait_or_exit(Action& action) {
  const machine::Operation& next = action.world.machine().pending(action.self.local);
  return next.is<op::Sleep, op::Await, op::Join, op::JoinTasks, op::Exit>() ||
         (next.in_loop && next.visible() && action.self.locks.empty());
}

class Constraints final : public Monitor {
 public:
  void after_write(Action& action, const DataWrite& write) override {
    if (action.lags) return;
    for (const int index : write.instances) test_after_change(action, action.instance(index).cell);
  }

  void after_publish(Action& action, model::ObjectId shared) override {
    for (const Instance& instance : action.cells.instances()) {
      if (instance.object == shared) test_after_change(action, instance.cell);
    }
  }

  void after_unlock(Action& action, SlotId) override { settle(action); }
  void before_end(Action& action) override { settle(action); }

  void after_operation(Action& action, const machine::Answer* answer) override {
    if (answer && action.self.crossed != 0 && !action.state.move.halts && is_about_to_wait_or_exit(action))
      settle(action);
  }

 private:
  static void test_after_change(Action& action, int cell) {
    const PropertySet concerned = constraints_where(
        action.model.spec, [&](const spec::Property& one) { return std::ranges::count(one.cells, cell) != 0; });
    action.self.crossed = (action.self.crossed & ~concerned) | false_among(action, concerned);
  }

  static void settle(Action& action) { hold_back_if_false(action, std::exchange(action.self.crossed, 0)); }
};

}  // namespace

std::unique_ptr<Monitor> constraints() { return std::make_unique<Constraints>(); }

void constrain_start(Action& action) {
  hold_back_if_false(action, constraints_where(action.model.spec, [](const spec::Property&) { return true; }));
}

bool is_held_back(Semantics& world, Reader& state) {
  const model::Value holding = world.slots().value(state.get(world.slots().of(SlotKey::Kind::HeldBack)));
  for (auto rest = static_cast<PropertySet>(holding.bits); rest != 0; rest &= rest - 1)
    world.observed().holding_back.insert(world.model().spec.properties[std::countr_zero(rest)].name);
  return holding.bits != 0;
}

}  // namespace riffle::semantics::monitors
