// The spec's properties, as far as an operation decides them: `step` at each write, and `at_end` at an exit. Invariants
// are judged on whole states, by the Inspector; this tells it when a thread is midway through a locked update.
#include <fmt/core.h>

#include "interleave/semantics/monitors/monitors.hpp"

namespace riffle::semantics::monitors {
namespace {

class Properties final : public Monitor {
 public:
  // A critical section only hides a cell's changes if nobody touches that cell without a lock.
  void before_cell_access(Action& action, const DataAccess& access) override {
    if (!action.world.locks_guarding(action.self, access.atomic()).empty()) return;
    for (const int index : access.instances) {
      const int cell = action.instance(index).cell;
      if (action.world.refinements().unlocked.insert(cell).second && action.cells.changes_with_others(cell) != 0)
        throw Restart{};
    }
  }

  void after_write(Action& action, const DataWrite& write) override {
    for (const int index : write.instances)
      action.self.mid_update |= action.cells.changes_with_others(action.instance(index).cell);
    action.cells.judge_write(write.instances, write.before, action.state);
    if (!write.instances.empty()) action.decide_predicates();
  }

  void after_unlock(Action& action, SlotId) override { action.self.mid_update = 0; }
  void after_wait(Action& action) override { action.self.mid_update = 0; }

  void after_publish(Action& action, model::ObjectId shared) override {
    for (const Instance& instance : action.cells.instances()) {
      if (instance.object != shared) continue;
      action.state.move.subjects |= instance.subjects;
      action.cells.note_starting_value(instance, action.state);
    }
    if (!action.model.objects[action.world.machine().origin(shared)].cells.empty()) action.decide_predicates();
  }

  void before_exit(Action& action) override {
    for (int index = 0; const spec::Property& property : action.model.spec.properties) {
      std::string values;
      const bool due = property.kind == spec::Property::Kind::AtEnd;
      if (const auto broken = due ? action.cells.any(index, action.state, false, &values) : std::nullopt)
        action.report({Concern::Kind::Property, index}, fmt::format("At the end, {}.", values), *broken);
      ++index;
    }
  }
};

}  // namespace

std::unique_ptr<Monitor> properties() { return std::make_unique<Properties>(); }

}  // namespace riffle::semantics::monitors
