#include <fmt/core.h>

#include <algorithm>

#include "interleave/model/approximation.hpp"
#include "interleave/semantics/action.hpp"

namespace riffle::semantics {

using machine::Answer;
using model::Reason;
using model::Value;

namespace {

/// The bits of a Life slot. Its id is the same for the threads of one loop with no known bound.
enum Life : std::uint8_t { kFree, kRunning, kDetached, kFinished };

const model::Assumed kTasksPerLoop{"Threads", "The loop at {line} has at most {limit} tasks under way.", 2};
const model::Narrower kThreads{"Threads", Reason::Unsupported,
                               "This starts more than {limit} threads. Lower the count with .args or riffle::returns.",
                               spec::kMaxThreads};
const model::Narrower kNotJoinable{"Threads", Reason::Unsupported,
                                   "This {joins} a thread that was never started here, or has been joined or detached "
                                   "already. If other code starts it, "
                                   "make that code a handler."};
const model::Narrower kThreadLocalStates{"Threads", Reason::Unsupported,
                                         "A worker's thread_local variables take more than {limit} values from one "
                                         "request to the next. Use requests instead of workers.",
                                         8};
const model::Narrower kLockedBySetup{
    "Constructors and initializers", Reason::Unsupported,
    "A constructor or an initializer leaves {mutex} locked. Construct the object in a handler in the spec file."};
const model::Narrower kObjectsPerSite{"Objects", Reason::Unsupported,
                                      "More than {limit} objects made at one place become shared here. Bound the loop, "
                                      "or use requests instead of workers.",
                                      128};
const model::Narrower kUnknownCellShared{
    "Unknown values", Reason::UnknownValue,
    "An object becomes shared here whose {cell} is not known. Settle it with .args or riffle::returns."};
// A thread that keeps storing unknowns gets no more anchors, or it would never see a state twice.
const model::Wider kAnchorsInLoop{
    "Unknown values",
    "Readers may disagree on an unknown value that a loop or a worker stores, once it has stored {limit} at that line.",
    2};
const model::Wider kAnchorsAtOnce{
    "Unknown values", "Readers may disagree on the unknown values that one line shares, after the first {limit}.", 32};
// Reading past this much of an unknown range is a gap.
constexpr std::int64_t kMaxUnknownBytes = 1024;

}  // namespace

bool Action::start() {
  const Identity& who = world_.identity(thread_);
  std::vector<int> handlers;
  for (int handler = 0; handler < std::ssize(model_.handlers); ++handler) {
    const bool mine =
        who.handler == Identity::kPooled ? model_.spec.pooled(model_.spec.handlers[handler]) : who.handler == handler;
    if (mine && model_.handlers[handler]) handlers.push_back(handler);
  }
  self_.handler = handlers[choices_.pick(handlers.size())];
  const spec::Handler& handler = model_.spec.handlers[self_.handler];
  for (const int index : handler.after) {
    const spec::Handler& earlier = model_.spec.handlers[index];
    if (!model_.handlers[index] || get(slots_.of(SlotKind::Finished, index)).bits == model_.spec.instances(earlier))
      continue;
    if (handlers.size() == 1) block(0, {}, "starts after " + earlier.name());
    return false;
  }
  if (std::ssize(self_.earlier) > kThreadLocalStates.limit) {
    world_.observed_.gaps.insert(kThreadLocalStates.gap_at(handler.at, model::kEverything));
    cut();
    return false;
  }
  const std::int64_t instance = who.instance;
  self_.phase = Record::Phase::Running;
  self_.local = world_.machine_.start(self_.handler, *model_.handlers[self_.handler], std::span(&instance, 1),
                                      self_.earlier.empty() ? std::nullopt : std::optional(self_.earlier.back()));
  world_.observed_.started.insert(self_.handler);
  draft_.move.progress = !repeats();
  tell(Primitive::Start);
  return true;
}

void Action::check_rows_at_end() {
  if (!world_.rules_.atomic_steps || self_.chose || world_.identity(thread_).parent >= 0) return;
  for (const spec::Row& row : model_.spec.handlers[self_.handler].rows) {
    std::vector<int> all;
    std::vector<const Record::Capture*> touched;
    for (int index = 0; index < std::ssize(cells_.instances()); ++index) {
      if (cells_.instances()[index].cell != row.cell) continue;
      all.push_back(index);
      if (const Record::Capture* capture = capture_of(index, false)) touched.push_back(capture);
    }
    if (std::ranges::any_of(touched, &Record::Capture::written) || (touched.empty() && all.size() != 1)) continue;
    const Instance& instance = cells_.instances()[touched.empty() ? all[0] : touched[0]->instance];
    const Reading from = touched.empty() ? cells_.read(instance, draft_) : touched[0]->value;
    const Reading expected{true, from.word ? cells_.apply_row(row, *from.word, draft_) : std::nullopt};
    if (!expected.word || expected == from) continue;
    draft_.move.events.push_back(
        {{Concern::Kind::Binding, self_.handler},
         fmt::format("From {}, the code leaves {} as it is, and the row says {}.", cells_.show(instance, from),
                     instance.name, cells_.show(instance, expected))});
  }
}

void Action::end() {
  if (setting_up()) {
    for (const SlotId lock : self_.locks)
      world_.observed_.gaps.insert(
          kLockedBySetup.gap_at(model_.spec.at, model::kEverything, world_.name_of(slots_[lock].address())));
    self_ = {};
    return;
  }
  tell(Primitive::End);
  check_rows_at_end();
  for (const Record::Capture& capture : self_.captures) {
    if (!capture.read_last) continue;
    const SlotId fresh = slots_.of(SlotKind::Fresh, capture.instance);
    set(fresh, Value::of(get(fresh).bits & ~static_cast<std::int64_t>(bit(thread_))));
  }
  const SlotId life = slots_.of(SlotKind::Life, thread_);
  const auto awaited = [&](const spec::Handler& later) { return std::ranges::count(later.after, self_.handler) != 0; };
  if (world_.identity(thread_).parent >= 0) {
    set(life, Value::of(get(life).bits == kDetached ? kFree : kFinished));
  } else if (std::ranges::any_of(model_.spec.handlers, awaited)) {
    const SlotId finished = slots_.of(SlotKind::Finished, self_.handler);
    set(finished, Value::of(get(finished).bits + 1));
  }
  draft_.move.lap = repeats();
  std::vector<machine::LocalId> kept;
  if (world_.machine_.has_thread_locals(self_.local)) {
    kept.assign(self_.earlier.begin(), std::ranges::find(self_.earlier, self_.local));
    kept.push_back(self_.local);
  }
  draft_.move.progress = draft_.move.progress || !draft_.move.lap || kept != self_.earlier;
  // A mutex that a repeating handler keeps is still its own in the next round.
  std::erase_if(self_.locks, [&](SlotId lock) {
    if (slots_[lock].key.kind == SlotKind::Strand) set(lock, {});
    return slots_[lock].key.kind != SlotKind::Lock;
  });
  self_ = draft_.move.lap
              ? Record{.phase = Record::Phase::Waiting, .earlier = kept, .locks = self_.locks, .shared = self_.shared}
              : Record{};
}

ThreadId Action::root() const {
  return world_.identity(thread_).parent >= 0 ? world_.identity(thread_).parent : thread_;
}

Action::Result Action::spawn() {
  // Such a loop either comes back to the same Local, or counts up to an unknown.
  const std::uint32_t origin = operation_->tests_count ? ~operation_->at : self_.local + 1;
  int children = 0;
  int alike = 0;
  std::optional<ThreadId> child;
  // Children are numbered in order, so the first free one ends the search however many are known by now.
  for (ThreadId other = 0; other < world_.threads() && !child; ++other) {
    if (world_.identity(other).parent != root()) continue;
    const Value life = get(slots_.of(SlotKind::Life, other));
    ++children;
    if (life.bits == kFree) child = other;
    if (life.bits != kFree && life.id == origin) ++alike;
  }
  if (alike >= kTasksPerLoop.limit) {
    world_.observed_.assumptions.insert(kTasksPerLoop.sentence(place().str()));
    return cut();
  }
  if (!child) {
    if (world_.threads() == spec::kMaxThreads) {
      note(kThreads.gap());
      return cut();
    }
    child = world_.threads();
    world_.identities_.push_back(
        {world_.identity(thread_).handler, world_.identity(thread_).instance, root(), children});
    get(slots_.of(SlotKind::Life, *child));
  }
  set(slots_.of(SlotKind::Life, *child), {.id = origin, .bits = operation_->flag ? kDetached : kRunning});
  line_up(*child);
  const Record born{.phase = Record::Phase::Running,
                    .handler = self_.handler,
                    .local = static_cast<machine::LocalId>(operation_->subject)};
  draft_.set(world_.thread_slot(*child), world_.records_.intern(born));
  draft_.unsettled.push_back(*child);
  draft_.move.progress = true;
  if (Step* step = tell(Primitive::Spawn, {}, narrate_ ? label(*child) : "")) step->peer = *child;
  return Answer{*child + 1};
}

// Initializers run on the thread that goes on to `main`.
std::int64_t Action::own_handle() const {
  for (ThreadId thread = 0; setting_up() && thread < world_.threads(); ++thread) {
    const int handler = world_.identity(thread).handler;
    const std::string name = handler == Identity::kPooled ? "" : model_.spec.handlers[handler].name();
    if (name == "main" || name == "::main") return thread + 1;
  }
  return thread_ + 1;
}

Action::Result Action::join() {
  const std::int64_t handle = operation_->address.bits;
  const auto other = static_cast<ThreadId>(handle - 1);
  const bool exists = handle >= 1 && handle <= spec::kMaxThreads;
  const std::int64_t life = exists ? get(slots_.of(SlotKind::Life, other)).bits : std::int64_t{kFree};
  if (life == kFree || life == kDetached) {
    note(kNotJoinable.gap("joins"));
    doubt();
    return Answer{1};
  }
  const auto joining = static_cast<model::Joining>(operation_->variant);
  if (life == kRunning && joining == model::Joining::Looks) return Answer{0};
  if (life == kRunning) {
    outlook_.may_idle = operation_->may_idle;
    return block(bit(other), {}, narrate_ ? "joins " + label(other) : "");
  }
  self_.mid_update = 0;
  if (joining != model::Joining::Frees) return Answer{1};
  set(slots_.of(SlotKind::Life, other), {});
  if (Step* step = tell(Primitive::Join, {}, narrate_ ? label(other) : "")) step->peer = other;
  return Answer{1};
}

Action::Result Action::detach() {
  const std::int64_t handle = operation_->address.bits;
  // Nobody can join a handler's own thread in any case.
  if (handle < 1 || handle > world_.threads() || world_.identity(static_cast<ThreadId>(handle - 1)).parent < 0)
    return Answer{};
  const auto other = static_cast<ThreadId>(handle - 1);
  const SlotId slot = slots_.of(SlotKind::Life, other);
  const Value life = get(slot);
  if (life.bits == kFree || life.bits == kDetached) {
    note(kNotJoinable.gap("detaches"));
    return Answer{};
  }
  set(slot, life.bits == kRunning ? Value{.id = life.id, .bits = kDetached} : Value{});
  if (Step* step = tell(Primitive::Detach, {}, narrate_ ? label(other) : "")) step->peer = other;
  return Answer{};
}

Action::Result Action::join_tasks() {
  if (setting_up()) return Answer{};
  outlook_.may_idle = operation_->may_idle;
  // A slot for each task that there could be: more of them may be known by the time that this is asked again.
  for (ThreadId other = 0; other < spec::kMaxThreads; ++other) {
    const bool detached = get(slots_.of(SlotKind::Life, other)).bits == kDetached;
    if (detached && other != thread_ && world_.identity(other).parent == root())
      return block(bit(other), {}, narrate_ ? "waits for " + label(other) : "");
  }
  tell(Primitive::Await, {}, "all tasks are done");
  return Answer{};
}

// -1 past the limit.
std::int64_t Action::next_ordinal(SlotKind counter, std::int64_t of, std::int64_t limit) {
  const SlotId slot = slots_.of(counter, thread_, of);
  const std::int64_t ordinal = get(slot).bits;
  if (ordinal >= limit && !setting_up()) return -1;
  set(slot, Value::of(ordinal + 1));
  return ordinal;
}

Action::Result Action::anchor() {
  note_argument(std::nullopt);
  const bool recurs = !setting_up() && (operation_->in_loop || repeats());
  const std::int64_t ordinal =
      next_ordinal(SlotKind::Anchors, operation_->site, (recurs ? kAnchorsInLoop : kAnchorsAtOnce).limit);
  if (ordinal < 0) return Answer{-1};
  return Answer{slots_.of(SlotKind::Anchor, thread_, operation_->site, ordinal)};
}

Action::Result Action::publish() {
  Answer ids;
  for (const Operation::Published& object : operation_->objects) {
    const std::int64_t ordinal = next_ordinal(SlotKind::Made, object.origin, kObjectsPerSite.limit);
    if (ordinal < 0) {
      note(kObjectsPerSite.gap());
      return cut();
    }
    const model::ObjectId id = world_.machine_.shared_id(object.origin, thread_, ordinal);
    ids.data.write(8 * std::ssize(ids.data.pieces()), 8, model::Bytes::of(Value::shared(id), 8));
    if (model_.objects[object.origin].cells.empty()) continue;
    if (world_.lessons_.hosts.insert(id).second) throw Restart{};
    set(slots_.of(SlotKind::Live, id), Value::of(1));
  }
  for (std::size_t index = 0; index < operation_->objects.size(); ++index) {
    const model::ObjectId id = ids.data.pieces()[index].value.id;
    for (model::Piece piece : operation_->objects[index].bytes.pieces()) {
      Value& value = piece.value;
      if (value.is(Value::Kind::Held)) {
        for (std::int64_t depth = 0; depth < value.bits; ++depth) {
          const Address mutex{id, piece.offset - machine::kHeldBase};
          const SlotId slot = slots_.of(SlotKind::Lock, mutex.first, mutex.second);
          hold(slot, static_cast<model::LockMode>(value.tag));
          if (Step* step = tell(Primitive::Lock, world_.name_of(mutex), "before it was shared")) {
            step->at = model_.sites[value.id].at;
            step->op = model_.sites[value.id].op;
            step->location = slot;
          }
        }
        continue;
      }
      if (value.is(Value::Kind::Private)) {
        value.kind = Value::Kind::Shared;
        value.id = ids.data.pieces()[value.id].value.id;
      }
      if (piece.size > kMaxUnknownBytes &&
          world_.lessons_.clipped[id].emplace(piece.offset + kMaxUnknownBytes, piece.offset + piece.size).second)
        throw Restart{};
      const std::vector<SlotId> slots = slots_.covering(id, piece.offset, std::min(piece.size, kMaxUnknownBytes));
      for (const SlotId slot : slots) {
        const Slot& data = slots_[slot];
        const model::Bytes part = model::Bytes::of(value, piece.size).slice(data.key.second - piece.offset, data.size);
        const bool whole = piece.from == 0 && slots.size() == 1;
        Value stored = whole ? value : value.known() ? part.whole(data.size).value_or(Value{}) : Value::unknown();
        if (!data.instances.empty() && !setting_up()) stored = resolve(stored);
        if (!data.instances.empty() && !setting_up() && !stored.known()) {
          const Instance& instance = cells_.instances()[data.instances[0]];
          note(kUnknownCellShared.gap(instance.name), model_.cells[instance.cell].influence);
        }
        set(slot, stored);
      }
    }
    for (const Instance& instance : cells_.instances()) {
      if (instance.object != id || setting_up()) continue;
      draft_.move.subjects |= instance.subjects;
      cells_.note_starting_value(instance, draft_);
    }
  }
  return ids;
}

}  // namespace riffle::semantics
