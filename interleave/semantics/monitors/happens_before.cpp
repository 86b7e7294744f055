// Finds the races that no state shows as two accesses side by side: those that only relaxed atomics keep apart.
//
// Vector clocks grow without end, so they cannot be part of a state. Instead, a run picks any one access and follows
// who comes to know of it, through the releases and acquires of the C++ memory model, much as Goldilocks does (Elmas,
// Qadeer and Tasiran, 2007). A conflicting access by a thread that does not know of it is a race.
#include <algorithm>

#include "interleave/model/interner.hpp"
#include "interleave/semantics/monitors/monitors.hpp"

namespace riffle::semantics::monitors {
namespace {

using Role = MemoryEvent::Role;

struct Watch {
  /// What a later acquire can learn of the access from.
  enum class Carrier : std::uint8_t { Atomic, Mutex, ReadersOfMutex, Queue, Handler };

  Access access;
  ThreadSet knowing;
  ThreadSet fenced;   // they have passed a release fence since, so that any store of theirs carries it
  ThreadSet fencing;  // they have read a carrier without acquiring, and know once they pass an acquire fence
  std::set<std::pair<Carrier, Address>> carriers;

  std::uint64_t hash() const {
    return model::hash_of(access.slot, access.site, access.begin, access.value, knowing, fenced, fencing, carriers);
  }
  auto operator<=>(const Watch&) const = default;
};

class Tracker {
 public:
  Tracker(Action& action, Watch& watch) : action_(action), watch_(watch), self_(ThreadSet::of(action.thread)) {}

  void follow(const MemoryEvent& event) {
    using enum Watch::Carrier;
    switch (event.role) {
      case Role::Read:
      case Role::Store:
      case Role::Update: return access(event);
      case Role::Fence:
        learn(model::acquires(event.order) && watch_.fencing.meets(self_));
        if (model::releases(event.order) && knows()) watch_.fenced |= self_;
        return;
      case Role::Lock:
        return learn(has(Mutex, event.address) || (!event.shares_lock && has(ReadersOfMutex, event.address)));
      case Role::Unlock: return release(event.shares_lock ? ReadersOfMutex : Mutex, event.address);
      case Role::Notify: return release(Queue, event.address);
      case Role::Wake: return learn(has(Queue, event.address));
      case Role::Spawn: {
        const ThreadSet child = ThreadSet::of(static_cast<ThreadId>(event.address.first));
        watch_.knowing = knows() ? watch_.knowing | child : watch_.knowing & ~child;
        watch_.fenced &= ~child;
        watch_.fencing &= ~child;
        return;
      }
      case Role::Join: return learn(watch_.knowing.contains(static_cast<ThreadId>(event.address.first)));
      case Role::JoinTasks: return learn(has(Handler, {action_.self.handler, 1}));
      case Role::Start:
        for (const int earlier : action_.model.spec.handlers[action_.self.handler].after)
          learn(has(Handler, {earlier, 0}));
        return;
      case Role::End:
        for (const SlotId lock : action_.before.locks) release(Mutex, action_.slots[lock].address());
        return release(Handler, {action_.before.handler, action_.world.identity(action_.thread).parent >= 0 ? 1 : 0});
      case Role::Publish:
      case Role::Point: return;
    }
  }

  bool knows() const { return watch_.knowing.meets(self_); }

 private:
  bool has(Watch::Carrier kind, const Address& address) const { return watch_.carriers.contains({kind, address}); }
  void learn(bool does) { watch_.knowing.insert(action_.thread, does); }
  void release(Watch::Carrier kind, const Address& address) {
    if (knows()) watch_.carriers.emplace(kind, address);
  }

  // A store ends the release sequences of its location, and a read-modify-write continues them.
  void access(const MemoryEvent& event) {
    constexpr Watch::Carrier kAtomic = Watch::Carrier::Atomic;
    if (event.role == Role::Store) watch_.carriers.erase({kAtomic, event.address});
    if (event.order == model::Order::Plain) return;
    if (has(kAtomic, event.address)) (model::acquires(event.order) ? watch_.knowing : watch_.fencing) |= self_;
    if (event.role != Role::Read && (model::releases(event.order) || watch_.fenced.meets(self_)))
      release(kAtomic, event.address);
  }

  Action& action_;
  Watch& watch_;
  ThreadSet self_;
};

bool has_fence(const model::Model& model) {
  return std::ranges::any_of(model.functions, [](const model::Function& function) {
    return std::ranges::count(function.code, model::Opcode::Fence, &model::Instruction::opcode) != 0;
  });
}

class HappensBefore final : public Monitor {
 public:
  HappensBefore() { watches_.intern({}); }

  void after_operation(Action& action, const machine::Answer* answer) override {
    if (!answer || action.state.move.halts) return;
    const SlotId slot = action.slots.of(SlotKey::Kind::Watch);
    const std::optional<Access> access = racing_access(action, *answer);
    const std::vector<MemoryEvent> events = events_of(action, *answer);
    if (events.empty() && !access) return;
    Watch watch = watches_[action.get(slot).bits];
    if (watch.knowing.empty()) {
      std::vector<Access> options = published(action, events);
      if (access) options.push_back(*access);
      const std::size_t picked = options.empty() ? 0 : action.choices.pick(options.size() + 1);
      if (picked == 0) return;
      watch = {options[picked - 1], ThreadSet::of(action.thread)};
    }
    Tracker tracker(action, watch);
    for (const MemoryEvent& event : events) tracker.follow(event);
    if (access && !tracker.knows()) report(action, watch.access, *access);
    action.set(slot, model::Value::of(watches_.intern(watch)));
  }

 private:
  /// What a thread wrote to an object while that was its own counts as one write, when it shares the object. It is
  /// then not known whether a fence came between the two.
  static std::vector<Access> published(Action& action, const std::vector<MemoryEvent>& events) {
    std::vector<Access> writes;
    for (const MemoryEvent& event : events) {
      if (event.role != Role::Publish) continue;
      writes.push_back({.slot = action.slots.life_of(event.address.first),
                        .writes = true,
                        .site = event.site,
                        .at = event.at,
                        .end = model::kLifeOffset,
                        .doubtful = has_fence(action.model),
                        .locks = action.world.racing_fields().number_of(event.locks, event.shared)});
    }
    return writes;
  }

  static void report(Action& action, const Access& earlier, const Access& later) {
    RacingFields& races = action.world.racing_fields();
    if (!races.conflict(earlier, later)) return;
    action.narrator.accessed(later);
    if (earlier.doubtful || later.doubtful) action.doubt();
    for (Event& event : races.note(earlier, later, action.world.doubtful(action.state))) {
      event.message += " The atomics between them do not release and acquire.";
      action.state.move.events.push_back(std::move(event));
    }
  }

  model::Interner<Watch> watches_;
};

}  // namespace

std::unique_ptr<Monitor> happens_before() { return std::make_unique<HappensBefore>(); }

}  // namespace riffle::semantics::monitors
