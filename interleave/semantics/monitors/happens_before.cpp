// Finds the races that no state shows as two accesses side by side: those that only relaxed atomics keep apart.
//
// Vector clocks grow without end, so they cannot be part of a state. Instead, the state's weak::Memory keeps the last
// accesses that do not yet happen before every thread, and who knows of which. A conflicting access by a thread that
// does not know of one is a race.
#include <algorithm>

#include "interleave/model/interner.hpp"
#include "interleave/semantics/monitors/monitors.hpp"

namespace riffle::semantics::monitors {
namespace {

using Role = MemoryEvent::Role;

/// Whether all that races with the earlier access, which happens before the later one, races with that too.
bool covers(const Access& later, const Access& earlier) {
  return later.slot == earlier.slot && later.begin <= earlier.begin && earlier.end <= later.end &&
         later.writes >= earlier.writes && later.atomic <= earlier.atomic && later.dies >= earlier.dies &&
         later.doubtful <= earlier.doubtful;
}

class HappensBefore final : public Monitor {
 public:
  void before_operation(Action& action) override {
    for (const model::ObjectId origin : action.operation->private_writes) {
      if (action.world.refinements().shared_late.contains(origin)) remember(action, private_writes_to(origin));
    }
  }

  void after_operation(Action& action, const machine::Answer* answer) override {
    if (!answer || action.state.move.halts || !action.follows_memory_model()) return;
    if (const std::optional<Access> access = racing_access(action, *answer)) {
      check(action, *access);
      if (action.slots.read_is_visible(access->slot, access->site)) remember(action, *access);
      return;
    }
    for (std::size_t index = 0; const MemoryEvent& event : events_of(action, *answer)) {
      if (event.role == Role::Publish) {
        remember_first_writes(action, event, action.operation->as<machine::op::Publish>().objects[index++]);
      } else if (event.role == Role::Lock && action.world.machine().maker(event.address.first)) {
        check_against_first_writes(action, event);
      } else if (event.accesses_memory() && event.moves_data && !action.model.checks_memory()) {
        follow_tracked_data(action, event);
      }
    }
  }

 private:
  struct Remembered {
    Access access;

    std::uint64_t hash() const { return model::hash_of(access.slot, access.site, access.at, access.begin); }
    bool operator==(const Remembered&) const = default;
  };

  static SlotId slot_of_object(Action& action, model::ObjectId object) {
    return action.model.checks_memory() ? action.slots.life_of(object)
                                        : action.slots.of(SlotKey::Kind::Published, object);
  }

  /// Only a point in time, which is of no object and so races with nothing.
  static Access private_writes_to(model::ObjectId origin) { return {.begin = origin, .end = origin}; }

  // What a thread wrote to an object while that was its own counts as one write. It is dated at the thread's next
  // release, or at the sharing if that comes first. Objects of one origin share that date, which may be too late.
  void remember_first_writes(Action& action, const MemoryEvent& event, const machine::op::Publish::Object& object) {
    const Access writes{.slot = slot_of_object(action, event.address.first),
                        .writes = true,
                        .site = event.site,
                        .at = event.at,
                        .end = model::kLifeOffset,
                        .doubtful = object.has_twin,
                        .locks = action.world.racing_fields().number_of(event.locks, event.shared)};
    if (!object.dated) return remember(action, writes);
    if (action.world.refinements().shared_late.insert(object.origin).second) throw Restart{};
    action.weak_memory().remember_as_of(action.thread, accesses_.intern({writes}),
                                        accesses_.intern({private_writes_to(object.origin)}));
  }

  // A mutex is no data, but must have been constructed.
  void check_against_first_writes(Action& action, const MemoryEvent& lock) const {
    const auto [object, offset] = lock.address;
    check(action,
          {.slot = slot_of_object(action, object),
           .atomic = true,
           .site = lock.site,
           .at = lock.at,
           .begin = offset,
           .end = offset + 1},
          /*only_first_writes=*/true);
  }

  // Outside the model for `data-race-free`, all data counts. An atomic access is kept only where there are plain ones.
  void follow_tracked_data(Action& action, const MemoryEvent& event) {
    const auto [object, offset] = event.address;
    const Access access{.slot = slot_of_object(action, object),
                        .writes = event.role != Role::Read,
                        .atomic = event.order != model::Order::Plain,
                        .site = event.site,
                        .at = event.at,
                        .begin = offset,
                        .end = offset + event.size};
    std::set<Address>& mixed = action.world.refinements().mixed;
    bool is_kept = false;
    bool is_written = false;
    for (const SlotId slot : action.slots.covering(object, offset, event.size)) {
      if (!action.slots.written(slot)) continue;
      const Address at = action.slots[slot].address();
      if (first_is_atomic_.try_emplace(slot, access.atomic).first->second != access.atomic && mixed.insert(at).second)
        throw Restart{};
      is_written = true;
      is_kept = is_kept || !access.atomic || mixed.contains(at);
    }
    if (is_written || action.world.machine().maker(object)) check(action, access);
    if (is_kept) remember(action, access);
  }

  void remember(Action& action, const Access& access) {
    action.weak_memory().remember(action.thread, accesses_.intern({access}),
                                  [&](std::uint32_t earlier) { return covers(access, accesses_[earlier].access); });
  }

  void check(Action& action, const Access& later, bool only_first_writes = false) const {
    for (const std::uint32_t number : action.weak_memory().unordered(action.thread)) {
      const Access& earlier = accesses_[number].access;
      if ((only_first_writes && earlier.end != model::kLifeOffset) ||
          !action.world.racing_fields().conflict(earlier, later))
        continue;
      action.narrator.accessed(later);
      if (earlier.doubtful || later.doubtful) action.doubt();
      for (Event& event : race(action, earlier, later)) {
        event.message += " The atomics between them do not release and acquire.";
        action.state.move.events.push_back(std::move(event));
      }
    }
  }

  static std::vector<Event> race(Action& action, Access earlier, Access later) {
    if (!action.model.checks_memory()) {
      const std::int64_t begin = std::max(earlier.begin, later.begin);
      earlier.slot = later.slot = action.slots.covering(action.slots[later.slot].address().first, begin,
                                                        std::min(earlier.end, later.end) - begin)[0];
    }
    return action.world.race(earlier, later, action.world.doubtful(action.state));
  }

  model::Interner<Remembered> accesses_;
  std::map<SlotId, bool> first_is_atomic_;
};

}  // namespace

std::unique_ptr<Monitor> happens_before() { return std::make_unique<HappensBefore>(); }

}  // namespace riffle::semantics::monitors
