// Atomics and synchronization in a search that follows the memory model. The data slots hold each location's latest
// write. For an access that takes an older one, they are set back to that while the ordinary rule runs.
#include <algorithm>

#include "interleave/semantics/executor.hpp"
#include "interleave/semantics/monitors/monitors.hpp"

namespace riffle::semantics {

using Role = MemoryEvent::Role;
using weak::CarrierKind;

namespace {

const model::Narrower kUnseenWrites{
    "Memory orders", model::Reason::WeakMemory,
    "More than {limit} writes and accesses have yet to reach every thread here, which is too many for the search of "
    "weak memory orders. Bound the loop, or use seq_cst.",
    weak::View::kMarks};
const model::Narrower kLongHistory{
    "Memory orders", model::Reason::WeakMemory,
    "A thread can lag more than {limit} writes behind here. If their order is left aside, some card is violated, so "
    "the search of weak memory orders cannot finish. Bound the loop, or use seq_cst.",
    12};
const model::Narrower kMixedSizes{"Memory orders", model::Reason::WeakMemory,
                                  "Atomic accesses of different sizes overlap here, which the memory model does not "
                                  "define. Use one size, or seq_cst."};

/// What an operation may do to an atomic. Which of it, a compare-exchange finds out as it goes.
struct Intent {
  machine::Target target;
  bool reads = false;
  bool writes = false;
  bool may_only_read = false;
  bool takes_latest = false;
};

// A wait takes the latest write, since it would otherwise only try again. A Park orders nothing: its caller has a load
// of its own.
struct IntentOf {
  using Result = std::optional<Intent>;

  Result operator()(const op::Read& read) const { return Intent{read.target, true, false, true}; }
  Result operator()(const op::Write& write) const { return Intent{write.target, false, true}; }
  Result operator()(const op::Update& update) const { return Intent{update.target, true, true}; }
  Result operator()(const op::CompareExchange& exchange) const { return Intent{exchange.target, true, true, true}; }
  Result operator()(const op::Park& park) const {
    return Intent{{park.target.address, park.target.size, model::Order::Relaxed}, true, false, false, true};
  }
  Result operator()(const op::Await& await) const {
    return Intent{await.target, true, !model::only_reads(await.awaited), false, true};
  }
  Result operator()(const op::Touch& touch) const {
    if (touch.target.order == model::Order::Plain) return std::nullopt;
    const bool writes = (touch.flags & model::kWrites) != 0;
    return Intent{touch.target, !writes || (touch.flags & model::kUpdates) != 0, writes, !writes};
  }
  Result operator()(const auto&) const { return std::nullopt; }
};

weak::Carrier carrier_of(CarrierKind kind, std::int64_t number) { return {kind, {0, number}}; }

}  // namespace

model::Order Executor::order_of(model::Order written, Ordering::Kind kind) const {
  const auto changed = world_.rules().orders.find({action_.place(), kind});
  return changed == world_.rules().orders.end() ? written : at_least(written, changed->second);
}

std::vector<Content> Executor::exchange_contents(const std::vector<SlotId>& slots, const std::vector<Content>* others) {
  std::vector<Content> contents;
  for (const SlotId slot : slots) contents.push_back(action_.state.get(slot));
  for (std::size_t index = 0; others && index < std::min(slots.size(), others->size()); ++index)
    action_.state.set(slots[index], (*others)[index]);
  return contents;
}

void Executor::judge_later_writes(const weak::History& history, std::size_t source, const std::vector<SlotId>& slots,
                                  const std::vector<Content>& latest) {
  std::size_t first = history.writes[source].is_grouped() ? source : source + 1;
  while (history.writes[first].grouping == weak::Grouping::Continues) --first;
  WorkingState before = action_.state;
  const std::vector<Content> written = exchange_contents(slots, nullptr);
  for (std::size_t place = first; place < history.after(history.after(source)); ++place) {
    exchange_contents(slots,
                      place == history.latest() ? &latest : &world_.weak_slot()->values[history.writes[place].value]);
    action_.cells.judge_write(action_.instances_in(slots), before, action_.state);
  }
  exchange_contents(slots, &written);
}

Executor::Result Executor::execute_weakly(const machine::Operation& operation) {
  const std::optional<Intent> intent = std::visit(IntentOf(), operation.request);
  if (!intent || (intent->target.order == model::Order::Plain && !intent->writes)) return execute_plainly(operation);
  const auto& [address, size, order] = intent->target;
  weak::Memory& memory = action_.weak_memory();
  weak::AtomicAccess access{{address.id, address.bits}, size, order, intent->reads, intent->writes};
  if (order == model::Order::Plain) {
    memory.overwrite(access.at, size);
    return execute_plainly(operation);
  }
  const weak::History* history = memory.history(access.at, size);
  if (!history || (world_.rules().keeps_histories_short && std::cmp_greater(history->latest(), kLongHistory.limit))) {
    action_.note((history ? kLongHistory : kMixedSizes).gap());
    return cut();
  }
  access.order = order_of(order, !access.reads   ? Ordering::Kind::Store
                                 : access.writes ? Ordering::Kind::Update
                                                 : Ordering::Kind::Load);
  access.in_c = model_.sites[operation.site].in_c;
  const model::ObjectId origin = world_.machine().origin(address.id);
  if (access.reads && access.writes && order != model::Order::Sequential && !model_.objects[origin].keepers.empty() &&
      world_.refinements().counted.insert(origin).second)
    throw Restart{};
  WeakSlot& slot = *world_.weak_slot();
  const std::vector<SlotId> slots = operation.is<op::Touch>() ? std::vector<SlotId>() : access_to(intent->target).slots;
  const bool is_judged =
      access.writes && !action_.instances_in(slots).empty() &&
      std::ranges::count(model_.spec.properties, spec::Property::Kind::Step, &spec::Property::kind) != 0;
  const std::vector<std::size_t> sources =
      intent->takes_latest || action_.setting_up()
          ? std::vector{history->latest()}
          : slot.sources(memory, *history, action_.thread, access, intent->may_only_read, is_judged);
  const std::size_t source = sources[choices_.pick(sources.size())];
  action_.lags = source != history->latest();
  // The monitors must not hear of a write that cannot be placed there.
  if (action_.lags && access.writes)
    action_.may_write = !history->writes[source].covered && weak::Memory(memory).access(action_.thread, access, source);
  if (!action_.may_write && !intent->may_only_read) return std::nullopt;

  const std::vector<Content> latest =
      exchange_contents(slots, action_.lags ? &slot.values[history->writes[source].value] : nullptr);
  const Result answer = execute_plainly(operation);
  if (!answer) return answer;
  if (const auto* exchange = operation.as_if<op::CompareExchange>(); exchange && answer->number == 0) {
    access.writes = false;
    access.order = order_of(exchange->failure_order, Ordering::Kind::FailedExchange);
  }
  if (action_.lags && access.writes && is_judged) judge_later_writes(*history, source, slots, latest);
  access.latest = slot.values.intern(latest);
  access.written = slot.values.intern(exchange_contents(slots, action_.lags ? &latest : nullptr));
  narrator_.ordered(access.order);
  // No run is obliged to lag, so this keeps no state from being an end or a deadlock.
  move_.spurious = move_.spurious || action_.lags;
  return memory.access(action_.thread, access, source) ? answer : std::nullopt;
}

void Executor::learn_of_handler(int handler) {
  if (!action_.follows_memory_model()) return;
  const bool pooled = handler >= 0 && model_.spec.pooled(model_.spec.handlers[handler]);
  action_.weak_memory().acquire(action_.thread, carrier_of(CarrierKind::Handler, pooled ? Identity::kPooled : handler));
}

void Executor::learn_of_holder(const Value& mutex) {
  if (action_.follows_memory_model())
    action_.weak_memory().acquire(action_.thread, {CarrierKind::HolderOfMutex, {mutex.id, mutex.bits}});
}

void Executor::hand_over_to(ThreadId other) {
  if (!action_.follows_memory_model()) return;
  weak::Memory& memory = action_.weak_memory();
  if (memory.has_ended_for_good(other) && world_.refinements().spawned_again.insert(other).second) throw Restart{};
  memory.drop(carrier_of(CarrierKind::Thread, other));
  memory.hand_over(action_.thread, other);
}

void Executor::leave_weak_memory() {
  const ThreadId thread = action_.thread;
  weak::Memory& memory = action_.weak_memory();
  for (const SlotId lock : action_.before.locks) {
    if (slots_[lock].key.kind == SlotKind::Strand) memory.release(thread, {CarrierKind::Mutex, slots_[lock].address()});
  }
  if (self_.phase != Record::Phase::Absent) return;
  if (world_.identity(thread).parent < 0) {
    if (const std::optional<int> handler = awaited_as())
      memory.release(thread, carrier_of(CarrierKind::Handler, *handler));
  } else if (status_of(thread).phase == ThreadStatus::Phase::Finished) {
    memory.release(thread, carrier_of(CarrierKind::Thread, thread));
  } else if (world_.joins_tasks()) {
    memory.release(thread, carrier_of(CarrierKind::Tasks, root()));
  }
  memory.end(thread, !world_.refinements().spawned_again.contains(thread));
}

void Executor::synchronize(const MemoryEvent& event) {
  const ThreadId thread = action_.thread;
  const auto memory = [&]() -> weak::Memory& { return action_.weak_memory(); };
  const weak::Carrier readers{CarrierKind::ReadersOfMutex, event.address};
  switch (event.role) {
    case Role::Fence: {
      const model::Order order = order_of(event.order, Ordering::Kind::Fence);
      narrator_.ordered(order);
      return memory().fence(thread, order);
    }
    case Role::Lock:
      memory().acquire(thread, {CarrierKind::Mutex, event.address});
      if (!event.shares_lock) {
        memory().acquire(thread, readers);
        memory().drop(readers);
      }
      if (world_.tries_locks()) memory().release(thread, {CarrierKind::HolderOfMutex, event.address});
      return;
    case Role::Unlock:
      return memory().release(thread, event.shares_lock ? readers : weak::Carrier{CarrierKind::Mutex, event.address});
    case Role::Spawn: return hand_over_to(static_cast<ThreadId>(event.address.first));
    case Role::Join: {
      const weak::Carrier ended = carrier_of(CarrierKind::Thread, event.address.first);
      memory().acquire(thread, ended);
      if (action_.operation->as<op::Join>().joining == model::Joining::Frees) memory().drop(ended);
      return;
    }
    case Role::JoinTasks: return memory().acquire(thread, carrier_of(CarrierKind::Tasks, root()));
    case Role::Start:
      if (self_.phase == Record::Phase::Absent) return leave_weak_memory();
      if (world_.makes_request(thread)) learn_of_handler(Identity::kFirstCall);
      for (const int earlier : model_.spec.handlers[self_.handler].after) learn_of_handler(earlier);
      return;
    case Role::End: return leave_weak_memory();
    default: return;
  }
}

bool Executor::save_weak_memory() {
  if (!action_.changed_memory) return true;
  if (action_.changed_memory->overflowed()) {
    action_.note(kUnseenWrites.gap());
    cut();
    return false;
  }
  world_.weak_slot()->save(*std::move(action_.changed_memory), action_.state);
  return true;
}

}  // namespace riffle::semantics
