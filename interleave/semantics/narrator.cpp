#include "interleave/semantics/narrator.hpp"

#include <fmt/format.h>

#include "interleave/semantics/action.hpp"

namespace riffle::semantics {

namespace op = machine::op;
using model::LockMode;
using model::Value;

namespace {

const char* name_of(op::Choose::Topic topic) {
  switch (topic) {
    case op::Choose::Topic::Key: return "which key this is";
    case op::Choose::Topic::CatchClause: return "whether this clause catches it";
    case op::Choose::Topic::Value: break;
  }
  return "an unknown value";
}

Primitive primitive_of(DataWrite::Kind kind) {
  switch (kind) {
    case DataWrite::Kind::Update:
    case DataWrite::Kind::Await: return Primitive::Update;
    case DataWrite::Kind::CompareExchange: return Primitive::CompareExchange;
    case DataWrite::Kind::Count: return Primitive::Call;
    case DataWrite::Kind::Store:
    case DataWrite::Kind::Unseen: break;
  }
  return Primitive::Write;
}

void note_terms(Step& step, const std::array<Value, 2>& values, const model::ValueType& type) {
  for (std::size_t side = 0; side < values.size(); ++side) {
    if (!values[side].is(Value::Kind::Anchor)) continue;
    step.terms[side] = values[side].as_anchor();
    step.type = type;
  }
}

void note_why_any(Step& step, const model::Unknown& unknown) {
  if (!unknown.why_any.empty())
    step.note += fmt::format("{}it starts as any value, since {}", step.note.empty() ? "" : "; ", unknown.why_any);
}

}  // namespace

Step* Narrator::add(Primitive primitive, std::string_view cell, std::string_view note) {
  if (!enabled_ || action_.setting_up()) return nullptr;
  if (!first_) first_ = action_.state.move.steps.size();
  const machine::Operation* operation = action_.operation;
  const Identity& who = action_.world.identity(action_.thread);
  Step step{.primitive = primitive,
            .op = operation ? action_.model.sites[operation->site].op : 0,
            .thread = action_.thread,
            .handler = action_.self.handler,
            .instance = who.instance,
            .at = operation && !operation->is<op::End>() ? action_.place() : Location{},
            .cell = std::string(cell),
            .note = std::string(note)};
  if (who.parent >= 0) step.task = fmt::format("task {}", who.child + 1);
  return &(primitive == Primitive::Blocked ? action_.thread_moves.waiting : action_.state.move.steps)
              .emplace_back(std::move(step));
}

Step* Narrator::add_sync(Primitive primitive, SlotKey::Kind kind, const Value& object, std::string_view note) {
  if (!enabled_ || action_.setting_up()) return nullptr;
  Step* step = add(primitive, action_.world.name_of({object.id, object.bits}), note);
  step->location = action_.slot_at(kind, object);
  // Only the spec's strands have names.
  if (kind == SlotKey::Kind::Strand && !step->cell.starts_with("strand ")) step->cell = "an Asio strand";
  return step;
}

Step* Narrator::add_lock(Primitive primitive, const Value& mutex, LockMode mode, std::string_view note) {
  Step* step = add_sync(primitive, mode == LockMode::Strand ? SlotKey::Kind::Strand : SlotKey::Kind::Lock, mutex, note);
  if (step) step->shared = mode == LockMode::Shared;
  return step;
}

// An action is performed once for each way that it can go, and only the first says what the thread waits for.
void Narrator::add_blocked(const Value* object, std::string_view note) {
  if (!enabled_ || action_.setting_up() || !action_.thread_moves.waiting.empty()) return;
  add(Primitive::Blocked, object ? action_.world.name_of({object->id, object->bits}) : "", note)->on_mutex =
      action_.thread_moves.on_mutex;
}

std::string Narrator::label(ThreadId thread) const {
  const Identity& who = action_.world.identity(thread);
  if (who.parent >= 0) return fmt::format("task {} of {}", who.child + 1, label(who.parent));
  if (who.handler == Identity::kPooled) return fmt::format("request {}", who.instance);
  return fmt::format("{}[{}]", action_.model.spec.handlers[who.handler].name(), who.instance);
}

bool tell_variable(Step& step, const model::Anchor& variable, const model::Unknown& described) {
  step.primitive = Primitive::Choose;
  step.cell = described.name.empty() ? name_of(op::Choose::Topic::Value) : described.name;
  step.after = "unknown";
  step.terms[1] = variable;
  step.type = described.type;
  note_why_any(step, described);
  return described.type.is_number();
}

void tell_doubt(Step& step, const model::Gap& why) {
  step.primitive = Primitive::Choose;
  step.cell = "riffle's account of this";
  step.after = "a guess";
  step.note = why.message;
  step.widens = true;
  step.unsolved = why.reason == model::Reason::Budget;
}

void Narrator::guessed(const model::Gap& why) {
  if (Step* step = add(Primitive::Choose)) tell_doubt(*step, why);
}

void Narrator::named(const model::Anchor& variable) {
  Step* step = add(Primitive::Choose);
  if (step &&
      !tell_variable(*step, variable, variable.name ? action_.model.unknowns[*variable.name] : model::Unknown()))
    action_.state.move.steps.pop_back();
}

// The values of its variables say more than the outcome of a test on them.
bool Narrator::follows_from_numbers(const op::Choose& choice) const {
  const solver::Terms& terms = action_.world.machine().terms();
  return action_.world.machine().exact() && choice.anchor && !choice.doubtful &&
         std::ranges::all_of(terms.leaves(choice.anchor->term), [&](model::TermId leaf) {
           if (terms[leaf].kind != solver::Term::Kind::Variable) return false;
           const std::optional<model::UnknownId> name = terms.variable_of(leaf).name;
           return !name || action_.model.unknowns[*name].type.is_number();
         });
}

void Narrator::chose(const op::Choose& choice, model::DomainId values) {
  if (!enabled_ || follows_from_numbers(choice)) return;
  Step* step = add(Primitive::Choose, {}, choice.doubtful ? "a guess that may not agree with earlier ones" : "");
  if (!step) return;
  const model::Unknown unnamed{.name = name_of(choice.topic)};
  const model::Unknown& unknown = choice.name ? action_.model.unknowns[*choice.name] : unnamed;
  step->cell = unknown.name;
  step->after = unknown.type.show(action_.world.machine().domains()[values]);
  note_why_any(*step, unknown);
  step->doubtful = choice.doubtful;
  step->guesses = choice.guesses;
  step->widens = !choice.why_wider.empty();
  if (step->widens) step->note = choice.why_wider;
}

// One step for each declared cell, and one for each other slot that handlers write.
void Narrator::add_access(Primitive primitive, const DataAccess& access, Reader& before, std::string_view note) {
  if (!enabled_) return;
  const Cells& cells = action_.cells;
  for (const int index : action_.instances_in(access.slots)) {
    const Instance& instance = action_.instance(index);
    const Reading old = cells.read(instance, before);
    const Reading now = cells.read(instance, action_.state);
    Step& step = *add(primitive, instance.name, note);
    step.before = cells.show(instance, old);
    step.after = cells.show(instance, now);
    step.location =
        instance.presence.value_or(instance.slots.empty() ? 0 : instance.slots[0]) + (std::int64_t{index + 1} << 32);
    step.declared = true;
    step.atomic = access.atomic();
    step.exact = step.before != "unknown" && step.after != "unknown";
    note_terms(step, {cells.bits_of(instance, old), cells.bits_of(instance, now)},
               action_.model.cells[instance.cell].type);
  }
  for (const SlotId slot : access.slots) {
    const Slot& data = action_.slots[slot];
    if (!data.instances.empty() || !action_.slots.written(slot)) continue;
    const auto [field, name] =
        action_.model.field_at(action_.world.machine().origin(data.address().first), data.key.second);
    const model::ValueType type =
        field && field->type.size == data.size ? field->type : model::ValueType{.size = static_cast<int>(data.size)};
    const auto value_in = [&](Reader& state) {
      const Value value = action_.slots.value(state.get(slot));
      if (!value.is(Value::Kind::Anchor) || !type.is_number()) return value;
      return action_.world.machine().terms().join(model::Bytes::of(value, data.size), data.size);
    };
    const auto show = [&](Reader& state) {
      const Value value = type.is_number() ? action_.paths.shown(value_in(state)) : value_in(state);
      return value.known() ? type.show(value.bits) : value.symbolic() ? "unknown" : "set";
    };
    Step& step = *add(primitive, name, note);
    step.before = show(before);
    step.after = show(action_.state);
    note_terms(step, {value_in(before), value_in(action_.state)}, type);
    step.location = slot;
    step.atomic = access.atomic();
  }
}

void Narrator::read(const DataAccess& access, ReadKind kind) {
  add_access(Primitive::Read, access, action_.state,
             kind == ReadKind::Plain            ? ""
             : kind == ReadKind::FailedExchange ? "the compare-exchange fails"
                                                : "a weak compare-exchange fails spuriously");
}

void Narrator::wrote(const DataWrite& write) {
  if (action_.model.checks_outcomes() && !action_.model.sites[action_.operation->site].changes_outcome) return;
  add_access(primitive_of(write.kind), write, write.before, write.kind == DataWrite::Kind::Unseen ? kByUnseenCode : "");
}

void Narrator::ordered(model::Order order) {
  std::vector<Step>& steps = action_.state.move.steps;
  for (Step& step : std::span(steps).subspan(first_.value_or(steps.size()))) {
    if (step.primitive == Primitive::Choose) continue;
    step.order = order;
    step.lags = action_.lags;
  }
}

void Narrator::accessed(const Access& access) {
  if (!enabled_ || first_) return;
  add(access.dies     ? Primitive::Destroy
      : access.writes ? Primitive::Write
                      : Primitive::Read,
      action_.world.name_of({action_.slots[access.slot].address().first, access.begin}));
}

void Narrator::changed_life(const op::ChangeLife& change) {
  using enum model::LifeEvent;
  if (!enabled_ || change.event == Begin || change.event == Bound) return;
  const Value& address = change.target.address;
  const model::Object& object = action_.model.objects[action_.world.machine().origin(address.id)];
  const bool dies = change.event == Free || change.event == End || change.event == Vacate;
  const auto [field, name] = action_.model.field_at(action_.world.machine().origin(address.id), address.bits);
  const bool whole =
      change.event == Free || (dies && address.bits == 0 && (!field || change.target.size > field->size));
  const bool block = !dies && change.target.size > 2 && address.bits < model::kShadowBase;
  add(change.event == Free ? Primitive::Free
      : dies               ? Primitive::Destroy
                           : Primitive::Invalidate,
      whole || block ? object.name : name, whole && object.born_at.known() ? "made at " + object.born_at.str() : "");
}

void Narrator::locked(const Value& mutex, LockMode mode) {
  add_lock(mode == LockMode::Strand ? Primitive::Enter : Primitive::Lock, mutex, mode,
           mode == LockMode::Shared ? "shared" : "");
}

void Narrator::locked_before_sharing(const Value& mutex, const model::HeldLock& lock) {
  if (Step* step = add_sync(Primitive::Lock, SlotKey::Kind::Lock, mutex, "before it was shared")) {
    step->shared = lock.mode == LockMode::Shared;
    step->at = action_.model.sites[lock.locked_at].at;
    step->op = action_.model.sites[lock.locked_at].op;
  }
}

void Narrator::failed_to_lock(const Value& mutex, LockMode mode, bool spuriously) {
  add_lock(Primitive::Read, mutex, mode, spuriously ? "try_lock fails spuriously" : "try_lock fails");
}

void Narrator::unlocked(const Value& mutex, LockMode mode) {
  add_lock(mode == LockMode::Strand ? Primitive::Suspend : Primitive::Unlock, mutex, mode);
}

void Narrator::woke(const Value& queue, Wakeup how) {
  add_sync(Primitive::Wake, SlotKey::Kind::Waiters, queue,
           how == Wakeup::Notified          ? "notified"
           : how == Wakeup::NotifiedTooLate ? "notified, but timed out"
           : how == Wakeup::TimedOut        ? "timed out"
                                            : "spuriously");
}

void Narrator::notified(const Value& queue, ThreadSet woken) {
  if (!enabled_) return;
  std::vector<std::string> names;
  for (const ThreadId thread : woken) names.push_back(label(thread));
  add_sync(Primitive::Notify, SlotKey::Kind::Waiters, queue,
           names.empty() ? "nobody is waiting" : fmt::format("wakes {}", fmt::join(names, " and ")));
}

void Narrator::did_to(Primitive primitive, ThreadId other) {
  if (Step* step = enabled_ ? add(primitive, {}, label(other)) : nullptr) step->peer = other;
}

void Narrator::blocked_on_mutex(const Value& mutex, ThreadSet holders) {
  if (!enabled_) return;
  std::vector<std::string> names;
  for (const ThreadId holder : holders) names.push_back(holder == action_.thread ? "itself" : label(holder));
  add_blocked(&mutex, fmt::format("held by {}", fmt::join(names, " and ")));
}

void Narrator::blocked_on_strand(const Value& strand, ThreadId ahead) {
  if (enabled_) add_blocked(&strand, "behind " + label(ahead));
}

void Narrator::blocked_on_join(ThreadId other) {
  if (enabled_) add_blocked(nullptr, "joins " + label(other));
}

void Narrator::blocked_on_task(ThreadId task) {
  if (enabled_) add_blocked(nullptr, "waits for " + label(task));
}

void Narrator::blocked_on_handler(const spec::Handler& earlier) {
  if (enabled_) add_blocked(nullptr, "starts after " + earlier.name());
}

}  // namespace riffle::semantics
