// Gathers the input of the weak-memory check: each thread's events, and which of them can follow which.
#include <algorithm>

#include "interleave/semantics/monitors/monitors.hpp"

namespace riffle::semantics::monitors {
namespace {

namespace op = machine::op;
using model::Order;
using model::Value;
using Role = MemoryEvent::Role;

Address address_of(const Value& pointer) { return {pointer.id, pointer.bits}; }

/// What an operation acts on. With its site, that tells one point in a thread's code from another.
Value operand_of(const machine::Operation& operation) {
  const auto of = [](const auto& request) {
    if constexpr (requires { request.target; }) return request.target.address;
    if constexpr (requires { request.mutex; }) return request.mutex;
    if constexpr (requires { request.queue; }) return request.queue;
    if constexpr (requires { request.strand; }) return request.strand;
    if constexpr (requires { request.symbol; }) return request.symbol;
    if constexpr (requires { request.handle; }) return Value::of(request.handle);
    return Value{};
  };
  return std::visit(of, operation.request);
}

/// What an operation has turned out to do, which for a compare-exchange depends on how it went.
struct EventsOf {
  using Events = std::vector<MemoryEvent>;

  static Events access(Role role, const machine::Target& target, const model::Bytes* data = nullptr) {
    const std::optional<Value> value = !data || target.order == Order::Plain ? std::nullopt : data->whole(target.size);
    const bool small = value && value->known() && value->bits >= 0 && value->bits < MemoryEvent::kOtherValue;
    return {{.role = role,
             .address = address_of(target.address),
             .size = target.size,
             .order = target.order,
             .value = small ? value->bits : MemoryEvent::kOtherValue}};
  }
  static Events sync(Role role, const Value& object) { return {{.role = role, .address = address_of(object)}}; }
  static Events with_thread(Role role, std::int64_t handle) { return {{.role = role, .address = {handle - 1, 0}}}; }
  bool succeeded() const { return answer.number != 0; }

  Events operator()(const op::Read& read) const { return access(Role::Read, read.target, &answer.data); }
  Events operator()(const op::Write& write) const {
    return write.by_unseen_code ? Events() : access(Role::Store, write.target, &write.data);
  }
  Events operator()(const op::Update& update) const { return access(Role::Update, update.target, &answer.data); }
  Events operator()(const op::CompareExchange& exchange) const {
    Events events = access(succeeded() ? Role::Update : Role::Read, exchange.target, &answer.data);
    if (!succeeded()) events[0].order = exchange.failure_order;
    return events;
  }
  Events operator()(const op::Park& park) const { return access(Role::Read, park.target); }
  Events operator()(const op::Await& await) const {
    return access(model::only_reads(await.awaited) ? Role::Read : Role::Update, await.target);
  }
  Events operator()(const op::Touch& touch) const {
    if (touch.target.order == Order::Plain) return {};
    Events events = access((touch.flags & model::kWrites) == 0    ? Role::Read
                           : (touch.flags & model::kUpdates) != 0 ? Role::Update
                                                                  : Role::Store,
                           touch.target);
    events[0].moves_data = false;
    return events;
  }
  Events operator()(const op::Fence& fence) const { return {{.role = Role::Fence, .order = fence.order}}; }
  Events operator()(const op::Lock& lock) const { return sync(Role::Lock, lock.mutex); }
  Events operator()(const op::TryLock& lock) const { return succeeded() ? sync(Role::Lock, lock.mutex) : Events(); }
  Events operator()(const op::Unlock& unlock) const { return sync(Role::Unlock, unlock.mutex); }
  Events operator()(const op::Notify& notify) const { return sync(Role::Notify, notify.queue); }
  Events operator()(const op::Sleep& sleep) const { return sync(Role::Wake, sleep.queue); }
  Events operator()(const op::JoinTasks&) const { return {{.role = Role::JoinTasks}}; }
  Events operator()(const op::End&) const { return {{.role = Role::End}}; }
  Events operator()(const op::Spawn&) const {
    return answer.number == model::kOutsideThread ? Events() : with_thread(Role::Spawn, answer.number);
  }
  Events operator()(const op::Join& join) const {
    return succeeded() ? with_thread(Role::Join, join.handle) : Events();
  }
  Events operator()(const op::Publish&) const {
    Events all;
    for (const model::Piece& object : answer.data.pieces())
      all.push_back({.role = Role::Publish, .address = {object.value.id, 0}});
    return all;
  }
  Events operator()(const auto&) const { return {}; }

  const machine::Answer& answer;
};

class ProgramOrderMonitor final : public Monitor {
 public:
  explicit ProgramOrderMonitor(ProgramOrder& order) : order_(order) {}

  void after_operation(Action& action, const machine::Answer* answer) override {
    if (!answer || action.state.move.halts) return;
    std::uint32_t last = point_of(action, action.thread, action.before);
    for (const MemoryEvent& event : events_of(action, *answer)) {
      if (event.role == Role::Spawn) {
        const auto child = static_cast<ThreadId>(event.address.first);
        order_.edges.intern({order_.events.intern({.thread = child, .role = Role::Start}),
                             point_of(action, child, action.world.record(child, action.state))});
      }
      const std::uint32_t next = order_.events.intern(event);
      order_.edges.intern({std::exchange(last, next), next});
    }
    order_.edges.intern({last, point_of(action, action.thread, action.self)});
  }

 private:
  std::uint32_t point_of(Action& action, ThreadId thread, const Record& record) {
    MemoryEvent point{.thread = thread, .locks = record.locks, .next = -static_cast<int>(record.phase)};
    if (record.phase == Record::Phase::Running) {
      const machine::Operation& pending = action.world.machine().pending(record.local);
      point.site = pending.site;
      point.at = pending.at;
      point.address = address_of(operand_of(pending));
      point.next = static_cast<int>(pending.request.index());
    }
    return order_.events.intern(point);
  }

  ProgramOrder& order_;
};

}  // namespace

std::vector<MemoryEvent> events_of(Action& action, const machine::Answer& answer) {
  const machine::Operation* operation = action.operation;
  std::vector<MemoryEvent> events =
      operation ? std::visit(EventsOf{answer}, operation->request) : std::vector<MemoryEvent>{{.role = Role::Start}};
  // An access that moves no data.
  if (const std::optional<Access> access = events.empty() ? racing_access(action, answer) : std::nullopt) {
    events = {{.role = access->writes ? Role::Store : Role::Read,
               .address = {action.slots[access->slot].address().first, access->begin},
               .size = access->dies ? model::kLifeOffset : access->end - access->begin,
               .moves_data = false}};
  }
  for (MemoryEvent& event : events) {
    // An unlock is the last operation under its lock, and a lock the first.
    const Record& holder = event.role == Role::Lock ? action.self : action.before;
    event.thread = action.thread;
    event.site = operation ? operation->site : 0;
    event.at = operation ? operation->at : 0;
    event.locks = holder.locks;
    event.shared = holder.shared;
    if (event.role == Role::Lock || event.role == Role::Unlock) {
      const SlotId mutex = action.slots.of(SlotKey::Kind::Lock, event.address.first, event.address.second);
      event.shares_lock = std::ranges::count(holder.shared, mutex) != 0;
    }
  }
  return events;
}

std::unique_ptr<Monitor> program_order(ProgramOrder& order) { return std::make_unique<ProgramOrderMonitor>(order); }

}  // namespace riffle::semantics::monitors
