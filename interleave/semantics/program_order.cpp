// The part of Action that gathers the input of the weak-memory check.
#include <algorithm>

#include "interleave/semantics/action.hpp"

namespace riffle::semantics {

using model::Order;
using model::Value;
using Kind = machine::Operation::Kind;
using Role = MemoryEvent::Role;

namespace {

std::int64_t told_apart(const model::Bytes& data, const machine::Operation& access) {
  const std::optional<Value> value = access.order == Order::Plain ? std::nullopt : data.whole(access.size);
  const bool small = value && value->known() && value->bits >= 0 && value->bits < MemoryEvent::kOtherValue;
  return small ? value->bits : MemoryEvent::kOtherValue;
}

}  // namespace

std::uint32_t Action::point_of(ThreadId thread, const Record& record) {
  MemoryEvent point{.thread = thread, .size = -static_cast<int>(record.phase), .locks = record.locks};
  if (record.phase == Record::Phase::Running) {
    const Operation& pending = world_.machine_.pending(record.local);
    point.site = pending.site;
    point.at = pending.at;
    point.address = {pending.address.id, pending.address.bits};
    point.size = static_cast<int>(pending.kind);
  }
  return world_.order_.events.intern(point);
}

// What the operation has turned out to do, which for a compare-exchange depends on how it went.
std::vector<MemoryEvent> Action::events_of(const machine::Answer& answer) {
  if (!operation_) return {{.role = Role::Start}};
  MemoryEvent event{.site = operation_->site,
                    .at = operation_->at,
                    .address = {operation_->address.id, operation_->address.bits},
                    .size = operation_->size,
                    .order = operation_->order};
  const auto as = [&](Role role) {
    event.role = role;
    return std::vector{event};
  };
  const bool succeeded = answer.number != 0;
  switch (operation_->kind) {
    case Kind::Read: event.value = told_apart(answer.data, *operation_); return as(Role::Read);
    case Kind::Write:
      event.value = told_apart(operation_->data, *operation_);
      return operation_->flag ? std::vector<MemoryEvent>() : as(Role::Store);
    case Kind::Update: event.value = told_apart(answer.data, *operation_); return as(Role::Update);
    case Kind::CompareExchange:
      event.value = told_apart(answer.data, *operation_);
      if (!succeeded) event.order = operation_->failure_order;
      return as(succeeded ? Role::Update : Role::Read);
    case Kind::Park: return as(Role::Read);
    case Kind::Await:
      return as(static_cast<model::Awaited>(operation_->variant) <= model::Awaited::NonZero ? Role::Read
                                                                                            : Role::Update);
    case Kind::Fence: return as(Role::Fence);
    case Kind::Lock:
    case Kind::TryLock: return succeeded ? as(Role::Lock) : std::vector<MemoryEvent>();
    case Kind::Unlock: return as(Role::Unlock);
    case Kind::Notify: return as(Role::Notify);
    case Kind::Sleep: return as(Role::Wake);
    case Kind::JoinTasks: return as(Role::JoinTasks);
    case Kind::End: return as(Role::End);
    case Kind::Spawn: event.address = {answer.number - 1, 0}; return as(Role::Spawn);
    case Kind::Join:
      event.address = {operation_->address.bits - 1, 0};
      return succeeded ? as(Role::Join) : std::vector<MemoryEvent>();
    case Kind::Publish: {
      std::vector<MemoryEvent> all;
      for (const model::Piece& object : answer.data.pieces())
        all.push_back({.role = Role::Publish, .site = event.site, .at = event.at, .address = {object.value.id, 0}});
      return all;
    }
    default: return {};
  }
}

void Action::note_order(const Record& before, const machine::Answer& answer) {
  ProgramOrder& order = world_.order_;
  std::uint32_t last = point_of(thread_, before);
  for (MemoryEvent& event : events_of(answer)) {
    // An unlock is the last operation under its lock, and a lock the first.
    const Record& holder = event.role == Role::Lock ? self_ : before;
    event.thread = thread_;
    event.locks = holder.locks;
    event.shared = holder.shared;
    if (event.role == Role::Lock || event.role == Role::Unlock) {
      const SlotId mutex = sync_slot(SlotKind::Lock);
      event.value = static_cast<std::int64_t>(
          std::ranges::count(holder.shared, mutex) != 0 ? model::LockMode::Shared : model::LockMode::Exclusive);
    }
    if (event.role == Role::Spawn) {
      const auto child = static_cast<ThreadId>(event.address.first);
      order.edges.emplace(order.events.intern({.thread = child, .role = Role::Start}),
                          point_of(child, world_.record(child, draft_)));
    }
    const std::uint32_t next = order.events.intern(event);
    order.edges.emplace(std::exchange(last, next), next);
  }
  order.edges.emplace(last, point_of(thread_, self_));
}

}  // namespace riffle::semantics
