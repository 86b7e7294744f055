// The rule of atomic steps: once a thread reads tracked state it takes the turn, and keeps it until it writes a
// declared cell, waits or ends. Semantics::moves_of lets no other thread move meanwhile.
#include <algorithm>

#include "interleave/semantics/monitors/monitors.hpp"

namespace riffle::semantics::monitors {
namespace {

class AtomicSteps final : public Monitor {
 public:
  void after_read(Action& action, const DataAccess& read) override {
    const auto written = [&](SlotId slot) { return action.slots.written(slot); };
    if (!read.instances.empty() || std::ranges::any_of(read.slots, written)) give_turn(action, action.thread);
  }

  void after_write(Action& action, const DataWrite& write) override {
    using enum DataWrite::Kind;
    if (write.kind == Await || (!write.instances.empty() && write.kind != Count)) {
      give_turn(action, std::nullopt);
    } else if (write.kind == Update || write.kind == CompareExchange) {
      give_turn(action, action.thread);
    }
  }

 private:
  static void give_turn(Action& action, std::optional<ThreadId> holder) {
    action.set(action.slots.of(SlotKey::Kind::Turn), Turn{holder}.pack());
  }
};

}  // namespace

std::unique_ptr<Monitor> atomic_steps() { return std::make_unique<AtomicSteps>(); }

}  // namespace riffle::semantics::monitors
