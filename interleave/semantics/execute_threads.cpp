#include <algorithm>
#include <ranges>

#include "interleave/semantics/executor.hpp"
#include "interleave/semantics/slot_bytes.hpp"

namespace riffle::semantics {

using model::Reason;
using model::Value;
using Phase = ThreadStatus::Phase;

namespace {

const model::Assumed kTasksPerLoop{"Threads", "The loop at {line} has at most {limit} tasks under way.", 2};
const model::Narrower kThreads{"Threads", Reason::Unsupported,
                               "This starts more than {limit} threads. Lower the count with .args or riffle::returns.",
                               spec::kMaxThreads};
const model::Narrower kNotJoinable{"Threads", Reason::Unsupported,
                                   "This {joins} a thread that was never started here, or has been joined or detached "
                                   "already. If other code starts it, "
                                   "make that code a handler."};
const model::Narrower kObjectsPerSite{"Objects", Reason::Unsupported,
                                      "More than {limit} objects made at one place become shared here. Bound the loop, "
                                      "or use requests instead of workers.",
                                      128};
const model::Narrower kUnknownCellShared{
    "Unknown values", Reason::UnknownValue,
    "An object becomes shared here whose {cell} is not known. Settle it with .args or riffle::returns."};
// Marks the spawn point of a loop that counts up to an unknown.
constexpr std::uint32_t kCountedLoop = std::uint32_t{1} << 31;
// Reading past this much of an unknown range is a gap.
constexpr std::int64_t kMaxUnknownBytes = 1024;

}  // namespace

Executor::Result Executor::execute(const op::End&) {
  if (action_.constructs()) {
    end_setup();
    return Answer{};
  }
  narrator_.did(Primitive::End);
  tell_monitors(&Monitor::before_end);
  if (world_.identity(action_.thread).parent >= 0) {
    // Until it is joined it counts for a loop up to an unknown, which could otherwise fill a pool without end.
    const ThreadStatus status = status_of(action_.thread);
    const std::uint32_t loop = (status.spawn_point & kCountedLoop) != 0 ? status.spawn_point : 0;
    set_status(action_.thread, status.phase == Phase::Detached ? ThreadStatus{} : ThreadStatus{Phase::Finished, loop});
  } else if (!action_.repeats()) {
    count_as_finished();
  }
  move_.lap = action_.repeats();
  std::vector<machine::LocalId> kept;
  if (world_.machine().has_thread_locals(self_.local)) {
    kept.assign(self_.earlier.begin(), std::ranges::find(self_.earlier, self_.local));
    kept.push_back(self_.local);
  }
  move_.progress = move_.progress || !move_.lap || kept != self_.earlier;
  // A mutex that a repeating handler keeps is still its own in the next request.
  std::erase_if(self_.locks, [&](SlotId lock) {
    if (slots_[lock].key.kind == SlotKind::Strand) action_.set(lock, {});
    return slots_[lock].key.kind != SlotKind::Lock;
  });
  self_ = move_.lap
              ? Record{.phase = Record::Phase::Waiting, .earlier = kept, .locks = self_.locks, .shared = self_.shared}
              : Record{};
  return Answer{};
}

/// The handler instance whose work this thread does.
ThreadId Executor::root() const {
  const ThreadId parent = world_.identity(action_.thread).parent;
  return parent >= 0 ? parent : action_.thread;
}

Executor::Result Executor::execute(const op::Spawn& spawn) {
  if (action_.constructs() && world_.machine().pending(spawn.child).is<op::End>()) return Answer{model::kOutsideThread};
  // A loop with no known bound either counts up to an unknown, or comes back to the same Local.
  const std::uint32_t spawn_point = spawn.in_unbounded_loop ? kCountedLoop | action_.operation->at : self_.local + 1;
  int children = 0;
  int from_this_loop = 0;
  std::optional<ThreadId> child;
  // Stopping at the first free child makes the answer independent of how many threads other runs have started.
  for (ThreadId other = 0; other < world_.threads() && !child; ++other) {
    if (world_.identity(other).parent != root()) continue;
    const ThreadStatus status = status_of(other);
    ++children;
    if (status.phase == Phase::Free) child = other;
    if (status.phase != Phase::Free && status.spawn_point == spawn_point) ++from_this_loop;
  }
  if (from_this_loop >= kTasksPerLoop.limit) {
    world_.observed().assumptions.insert(kTasksPerLoop.sentence(action_.place().str()));
    return cut();
  }
  if (!child) {
    if (world_.threads() == spec::kMaxThreads) {
      action_.note(kThreads.gap());
      return cut();
    }
    if (world_.threads() == world_.room_for_threads()) {
      world_.refinements().many_threads = true;
      throw Restart{};
    }
    const Identity& who = world_.identity(action_.thread);
    child = world_.add_thread({who.handler, who.instance, root(), children});
    // The move is memoized by the slots that it reads, and will read this one from now on.
    status_of(*child);
  }
  set_status(*child, {spawn.detached ? Phase::Detached : Phase::Running, spawn_point});
  line_up(spawn.strand, *child);
  world_.set_record(*child, action_.state,
                    {.phase = Record::Phase::Running, .handler = self_.handler, .local = spawn.child});
  action_.state.to_advance.push_back(*child);
  move_.progress = true;
  narrator_.did_to(Primitive::Spawn, *child);
  return Answer{*child + 1};
}

// A handle is 1 + the thread's number. Initializers run on the thread that goes on to `main`.
Executor::Result Executor::execute(const op::Self&) {
  for (ThreadId thread = 0; action_.constructs() && thread < world_.threads(); ++thread) {
    const int handler = world_.identity(thread).handler;
    if (handler != Identity::kPooled && model_.spec.handlers[handler].is_main()) return Answer{thread + 1};
  }
  return Answer{sharer() + 1};
}

Executor::Result Executor::execute(const op::Join& join) {
  const auto other = static_cast<ThreadId>(join.handle - 1);
  const Phase phase = join.handle >= 1 && join.handle <= spec::kMaxThreads ? status_of(other).phase : Phase::Free;
  if (phase == Phase::Free || phase == Phase::Detached) {
    // A scan runs all that could have started it.
    if (model_.spec.scan_rules) return execute(op::Fail{.message = "a thread is joined that is not joinable"});
    action_.note(kNotJoinable.gap("joins"));
    action_.doubt();
    return Answer{1};
  }
  if (phase == Phase::Running && join.joining == model::Joining::Looks) return Answer{0};
  if (phase == Phase::Running) {
    action_.thread_moves.may_idle = action_.operation->may_idle;
    narrator_.blocked_on_join(other);
    return block(ThreadSet::of(other));
  }
  tell_monitors(&Monitor::after_wait);
  if (join.joining != model::Joining::Frees) return Answer{1};
  set_status(other, {});
  narrator_.did_to(Primitive::Join, other);
  return Answer{1};
}

Executor::Result Executor::execute(const op::Detach& detach) {
  const auto other = static_cast<ThreadId>(detach.handle - 1);
  // Nobody can join a handler's own thread in any case.
  if (detach.handle < 1 || detach.handle > world_.threads() || world_.identity(other).parent < 0) return Answer{};
  const ThreadStatus status = status_of(other);
  if (status.phase == Phase::Free || status.phase == Phase::Detached) {
    if (model_.spec.scan_rules) return execute(op::Fail{.message = "a thread is detached that is not joinable"});
    action_.note(kNotJoinable.gap("detaches"));
    return Answer{};
  }
  set_status(other,
             status.phase == Phase::Running ? ThreadStatus{Phase::Detached, status.spawn_point} : ThreadStatus{});
  narrator_.did_to(Primitive::Detach, other);
  return Answer{};
}

Executor::Result Executor::execute(const op::JoinTasks&) {
  if (action_.setting_up()) return Answer{};
  action_.thread_moves.may_idle = action_.operation->may_idle;
  for (ThreadId other = 0; other < world_.room_for_threads(); ++other) {
    if (status_of(other).phase != Phase::Detached || other == action_.thread || world_.identity(other).parent != root())
      continue;
    narrator_.blocked_on_task(other);
    return block(ThreadSet::of(other));
  }
  narrator_.joined_tasks();
  return Answer{};
}

/// Counts what this thread shares at one place, which names it the same in every interleaving. Empty past the limit.
std::optional<std::int64_t> Executor::next_ordinal(SlotKind counter, std::int64_t of, std::int64_t limit) {
  const SlotId slot = slots_.of(counter, sharer(), of);
  const std::int64_t ordinal = action_.get(slot).bits;
  if (ordinal >= limit && !action_.setting_up()) return std::nullopt;
  action_.set(slot, Value::of(ordinal + 1));
  return ordinal;
}

void Executor::share_piece(model::ObjectId object, const model::Piece& piece) {
  const Value& value = piece.value;
  if (value.is(Value::Kind::Held)) {
    const model::HeldLock lock = value.as_held_lock();
    const Value mutex = Value::shared(object, piece.offset - machine::kHeldBase);
    for (std::int64_t depth = 0; depth < lock.depth; ++depth) {
      hold(action_.slot_at(SlotKind::Lock, mutex), lock.mode);
      narrator_.locked_before_sharing(mutex, lock);
    }
    return;
  }
  if (piece.size > kMaxUnknownBytes &&
      world_.refinements().clipped[object].emplace(piece.offset + kMaxUnknownBytes, piece.offset + piece.size).second)
    throw Restart{};
  const std::vector<SlotId> slots = slots_.covering(object, piece.offset, std::min(piece.size, kMaxUnknownBytes));
  for (const SlotId slot : slots) {
    const Slot& data = slots_[slot];
    const model::Bytes part =
        model::Bytes::of(value, piece.from + piece.size).slice(piece.from + data.key.second - piece.offset, data.size);
    Value stored = piece.from == 0 && slots.size() == 1 ? value : value_for(data, part, terms());
    const bool is_cell = !data.instances.empty() && !action_.setting_up();
    if (is_cell) stored = settled_in(data, stored);
    if (is_cell && !stored.known() && !(stored.is(Value::Kind::Anchor) && world_.machine().exact())) {
      const Instance& instance = action_.instance(data.instances[0]);
      model::Gap unknown = kUnknownCellShared.gap(instance.name).about(action_.cells.subject_of(instance));
      unknown.only_values = true;
      action_.note(std::move(unknown), model_.cells[instance.cell].influence);
    }
    action_.set(slot, stored);
  }
}

Executor::Result Executor::execute(const op::Publish& publish) {
  std::vector<model::ObjectId> ids;
  Answer pointers;
  for (const op::Publish::Object& object : publish.objects) {
    const std::optional<std::int64_t> ordinal = next_ordinal(SlotKind::Made, object.origin, kObjectsPerSite.limit);
    if (!ordinal) {
      action_.note(kObjectsPerSite.gap());
      return cut();
    }
    const model::ObjectId id = world_.machine().shared_id(object.origin, sharer(), *ordinal);
    pointers.data.write(8 * std::ssize(ids), 8, model::Bytes::of(Value::shared(id), 8));
    ids.push_back(id);
    if (model_.objects[object.origin].cells.empty()) continue;
    if (world_.refinements().cell_objects.insert(id).second) throw Restart{};
    action_.set(slots_.of(SlotKind::Published, id), Value::of(1));
  }
  // Slots may be left from a run in which an object of that number held other data. All splits are learned in one go.
  bool splits = false;
  for (std::size_t index = 0; index < ids.size(); ++index) {
    for (const model::Piece& piece : publish.objects[index].bytes.pieces()) {
      if (piece.value.is(Value::Kind::Held)) continue;
      splits |= slots_.add_boundary({ids[index], piece.offset});
      splits |= slots_.add_boundary({ids[index], piece.offset + std::min(piece.size, kMaxUnknownBytes)});
    }
  }
  if (splits) throw Restart{};
  for (std::size_t index = 0; index < ids.size(); ++index) {
    for (model::Piece piece : publish.objects[index].bytes.pieces()) {
      if (piece.value.is(Value::Kind::Private)) {
        piece.value.kind = Value::Kind::Shared;
        piece.value.id = ids[piece.value.id];
      }
      share_piece(ids[index], piece);
    }
    tell_monitors(&Monitor::after_publish, ids[index]);
  }
  return pointers;
}

}  // namespace riffle::semantics
