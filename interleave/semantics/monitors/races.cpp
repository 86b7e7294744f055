// The input of the `race-free:` cards.
//
// Two accesses are unordered if both can be next in one state. So each access is listed with its thread's moves, and
// the Inspector compares those of all threads; no vector clocks are needed.
//
// For lost updates, a slot for each cell holds the threads whose last read of it is still current, and a write empties
// that set. A thread that stores after a read, and is no longer in the set, has overwritten a value that it never saw.
#include <fmt/core.h>

#include <algorithm>

#include "interleave/semantics/monitors/monitors.hpp"

namespace riffle::semantics::monitors {
namespace {

/// Watching costs states, so it starts at a cell's first plain store and ends once its card is decided.
bool watched(Action& action, int instance) {
  const int cell = action.instance(instance).cell;
  const Refinements& refinements = action.world.refinements();
  return !action.world.rules().atomic_steps && !action.model.checks_outcomes() && refinements.stored.contains(cell) &&
         !refinements.raced.contains(cell);
}

SlotId current_reads(Action& action, int instance) { return action.slots.of(SlotKey::Kind::CurrentReads, instance); }

class Races final : public Monitor {
 public:
  void after_read(Action& action, const DataAccess& read) override {
    for (const SlotId slot : read.slots) {
      action.thread_moves.accesses.push_back(
          {.slot = slot, .atomic = read.atomic(), .site = action.operation->site, .at = action.operation->at});
    }
    for (const int index : read.instances) {
      if (!watched(action, index)) continue;
      std::vector<int>& last_read = action.self.last_read;
      if (!std::ranges::binary_search(last_read, index))
        last_read.insert(std::ranges::lower_bound(last_read, index), index);
      if (action.lags) continue;
      const SlotId readers = current_reads(action, index);
      action.set_threads(readers, action.threads_in(readers) | ThreadSet::of(action.thread));
    }
  }

  void after_write(Action& action, const DataWrite& write) override {
    if (write.kind == DataWrite::Kind::Unseen) return;
    const bool stores = write.kind == DataWrite::Kind::Store;
    for (const int index : write.instances) {
      if (!action.lags) check_for_lost_update(action, index, stores);
    }
    for (const SlotId slot : write.slots) {
      action.thread_moves.accesses.push_back({.slot = slot,
                                              .writes = true,
                                              .atomic = write.atomic() || write.kind == DataWrite::Kind::Count,
                                              .store = stores,
                                              .value = action.get(slot),
                                              .site = action.operation->site,
                                              .at = action.operation->at});
    }
  }

  void before_end(Action& action) override {
    for (const int index : action.self.last_read) {
      const SlotId readers = current_reads(action, index);
      action.set_threads(readers, action.threads_in(readers) & ~ThreadSet::of(action.thread));
    }
  }

 private:
  static void check_for_lost_update(Action& action, int index, bool stores) {
    const Instance& instance = action.instance(index);
    if (stores && !action.world.rules().atomic_steps && action.world.refinements().stored.insert(instance.cell).second)
      throw Restart{};
    const bool has_read = std::erase(action.self.last_read, index) != 0;
    if (!watched(action, index)) return;
    const SlotId readers = current_reads(action, index);
    if (stores && has_read && !action.threads_in(readers).contains(action.thread)) {
      action.report({Concern::Kind::Race, instance.cell},
                    fmt::format("Lost update: another write to {} lands between a read and the store at {}.",
                                instance.name, action.place().str()));
    }
    action.set(readers, {});
  }
};

}  // namespace

std::unique_ptr<Monitor> races() { return std::make_unique<Races>(); }

}  // namespace riffle::semantics::monitors
