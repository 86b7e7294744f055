#include "interleave/semantics/action.hpp"

#include <fmt/core.h>

#include "interleave/model/approximation.hpp"

namespace riffle::semantics {

using machine::Answer;
using model::Domain;
using model::Value;
using Kind = machine::Operation::Kind;

namespace {

const model::Assumed kSetupGoesOn{"Constructors and initializers",
                                  "The code that runs before the handlers does not {stop} here."};

}  // namespace

std::size_t Choices::pick(std::size_t options) {
  if (next_ == picks_.size()) picks_.emplace_back(0, options);
  return picks_[next_++].first;
}

bool Choices::advance() {
  next_ = 0;
  while (!picks_.empty() && ++picks_.back().first == picks_.back().second) picks_.pop_back();
  return !picks_.empty();
}

bool ends_atomic_step(const Record& record, const machine::Machine& machine) {
  if (record.phase != Record::Phase::Running) return true;
  const Kind kind = machine.pending(record.local).kind;
  return kind == Kind::Sleep || kind == Kind::Await || kind == Kind::Join || kind == Kind::JoinTasks ||
         kind == Kind::Exit || kind == Kind::Abandon || kind == Kind::Gap;
}

Action::Action(Semantics& world, Draft& draft, ThreadId thread, Choices& choices, Outlook& outlook, bool narrate)
    : world_(world),
      model_(world.model_),
      slots_(world.slots_),
      cells_(world.cells_),
      draft_(draft),
      thread_(thread),
      choices_(choices),
      outlook_(outlook),
      narrate_(narrate),
      self_(world.record(thread, draft)) {}

bool Action::perform() {
  const Record& before = world_.record(thread_, draft_);
  Result answer = Answer{};
  if (self_.phase == Record::Phase::Waiting) {
    if (!start()) return false;
  } else if (operation_ = &world_.machine_.pending(self_.local); operation_->kind == Kind::End) {
    if (!setting_up()) world_.observed_.ended |= bit(thread_);
    end();
  } else {
    answer = dispatch();
    if (!setting_up() && operation_->kind < Kind::Abandon) {
      if (draft_.move.halts) world_.observed_.ended |= bit(thread_);
      if (operation_->in_loop || !answer) world_.observed_.looped |= bit(thread_);
    }
    if (!answer) return false;
    if (!setting_up()) {
      world_.observed_.executed.insert(operation_->site);
      if (!operation_->in_loop && !repeats()) draft_.move.progress = true;
    }
    if (draft_.move.halts) return !setting_up();
    self_.local = world_.machine_.advance(self_.local, *answer);
  }
  if (world_.weak_orders_ && !setting_up()) note_order(before, *answer);
  draft_.set(world_.thread_slot(thread_), world_.records_.intern(self_));
  return true;
}

Action::Result Action::dispatch() {
  switch (operation_->kind) {
    case Kind::Read: return read();
    case Kind::Write: return write();
    case Kind::Update: return update();
    case Kind::CompareExchange: return compare_exchange();
    case Kind::Count: return count();
    case Kind::Fence: tell(Primitive::Fence); return Answer{};
    case Kind::Lock:
    case Kind::TryLock: return lock();
    case Kind::Unlock: return unlock();
    case Kind::Enqueue: return enqueue();
    case Kind::Park: return park();
    case Kind::Sleep: return sleep();
    case Kind::Notify: return notify();
    case Kind::Await: return await();
    case Kind::LineUp: line_up(thread_); return Answer{};
    case Kind::Spawn: return spawn();
    case Kind::JoinTasks: return join_tasks();
    case Kind::Join: return join();
    case Kind::Detach: return detach();
    case Kind::Exit:
    case Kind::Fail: return halt();
    case Kind::Abandon: return abandon();
    case Kind::Self: return Answer{own_handle()};
    case Kind::Holds: return holds();
    case Kind::Gap: {
      if (operation_->gap.effect != model::Gap::Effect::Spoils) {
        note(operation_->gap);
        return Answer{};
      }
      // What outside code does during set-up shows in the starting values.
      const model::Reason reason = operation_->gap.reason;
      const bool outside_call = reason == model::Reason::UnknownCall || reason == model::Reason::CellEscapes;
      if (operation_->gap.stops || !setting_up() || !outside_call) world_.observed_.gaps.insert(operation_->gap);
      // What follows works on a value that the gap has left wrong.
      if (reason == model::Reason::Unsupported && !operation_->gap.stops) doubt();
      return operation_->gap.stops ? cut() : Answer{};
    }
    case Kind::Choose: return choose();
    case Kind::Round:
      (operation_->flag ? draft_.move.rounds.entered : draft_.move.rounds.continued) |=
          bit(static_cast<int>(operation_->subject % 64));
      return Answer{};
    case Kind::Anchor: return anchor();
    case Kind::Publish: return publish();
    default: return Answer{};
  }
}

bool Action::repeats() const {
  const Identity& who = world_.identity(thread_);
  if (who.parent >= 0) return false;
  return who.handler == Identity::kPooled ? model_.spec.pool_repeats || model_.spec.handlers[self_.handler].repeats
                                          : model_.spec.handlers[who.handler].repeats;
}

Step* Action::tell(Primitive primitive, std::string cell, std::string note) {
  if (!narrate_) return nullptr;
  Step step{.primitive = primitive,
            .op = operation_ ? model_.sites[operation_->site].op : 0,
            .thread = thread_,
            .handler = self_.handler,
            .instance = world_.identity(thread_).instance,
            .at = operation_ && operation_->kind != Kind::End ? place() : Location{},
            .cell = std::move(cell),
            .note = std::move(note)};
  if (world_.identity(thread_).parent >= 0) step.task = fmt::format("task {}", world_.identity(thread_).child + 1);
  return &(primitive == Primitive::Blocked ? outlook_.waiting : draft_.move.steps).emplace_back(std::move(step));
}

std::string Action::label(ThreadId thread) {
  const Identity& who = world_.identity(thread);
  if (who.parent >= 0) return fmt::format("task {} of {}", who.child + 1, label(who.parent));
  if (who.handler == Identity::kPooled) return fmt::format("request {}", who.instance);
  return fmt::format("{}[{}]", model_.spec.handlers[who.handler].name(), who.instance);
}

Action::Result Action::block(ThreadSet waits_for, std::string cell, std::string note) {
  if (setting_up()) this->note(kSetupGoesOn.gap("wait"));
  outlook_.status = Outlook::Status::Blocked;
  outlook_.waits_for = waits_for;
  if (outlook_.waiting.empty() && tell(Primitive::Blocked, std::move(cell), std::move(note)))
    outlook_.waiting[0].on_mutex = outlook_.on_mutex;
  return std::nullopt;
}

Action::Result Action::cut() {
  outlook_.status = Outlook::Status::Cut;
  return std::nullopt;
}

void Action::note(model::Gap met, model::Criteria criteria) {
  met.at = place();
  met.criteria = criteria;
  switch (met.effect) {
    case model::Gap::Effect::Spoils: world_.observed_.gaps.insert(std::move(met)); return;
    case model::Gap::Effect::Assumes: world_.observed_.assumptions.insert(model::listed(met)); return;
    case model::Gap::Effect::Doubts:
      doubt();
      if (setting_up()) world_.observed_.doubt_of_setup = met.message;
      if (Step* step = tell(Primitive::Choose, "riffle's account of this", std::move(met.message))) {
        step->after = "a guess";
        step->widens = true;
      }
  }
}

Action::Result Action::abandon() {
  if (!operation_->gap.message.empty()) note(operation_->gap);
  if (!setting_up()) world_.observed_.drops.insert({thread_, operation_->site, operation_->at, operation_->flag});
  return cut();
}

void Action::doubt() {
  draft_.move.doubtful = true;
  set(world_.doubt_, Value::of(1));
}

Domain Action::known_of(const Value& anchor) {
  const auto& domains = world_.machine_.domains();
  const Domain& first = domains[static_cast<model::DomainId>(anchor.bits)];
  const std::int64_t narrowed = get(anchor.id).bits;
  return narrowed == 0 ? first : first.intersect(domains[static_cast<model::DomainId>(narrowed - 1)]);
}

Value Action::resolve(const Value& value) {
  if (!value.is(Value::Kind::Anchor)) return value;
  const Domain possible = known_of(value);
  if (possible.empty() || !possible.few()) return value;
  const std::vector<std::int64_t> values = possible.values();
  const std::int64_t chosen = values[choices_.pick(values.size())];
  if (values.size() > 1 && (value.flags & Value::kDoubtful) != 0) doubt();
  set(value.id, Value::of(world_.machine_.domains().intern(Domain::only(chosen)) + 1));
  return Value::of(chosen);
}

// With no values, any that it can have.
void Action::note_argument(std::optional<model::DomainId> values) {
  const auto unknown = static_cast<int>(operation_->subject);
  if (unknown < 0 || model_.unknowns[unknown].argument_of < 0) return;
  std::erase_if(draft_.arguments, [&](const auto& earlier) { return earlier.first == unknown; });
  draft_.arguments.emplace_back(unknown,
                                values ? *values : world_.machine_.domains().intern(model_.unknowns[unknown].domain));
}

Action::Result Action::choose() {
  auto& domains = world_.machine_.domains();
  model::DomainId left = operation_->options[choices_.pick(operation_->options.size())];
  if (const Value& anchor = operation_->operand; anchor.is(Value::Kind::Anchor)) {
    const Domain before = known_of(anchor);
    const Domain after = before.intersect(domains[left]);
    if (after.empty()) return std::nullopt;
    left = domains.intern(after);
    if (after == before) return Answer{left};
    set(anchor.id, Value::of(left + 1));
  }
  note_argument(left);
  if (operation_->flag) doubt();
  if (world_.rules_.atomic_steps && !setting_up() && !model_.spec.handlers[self_.handler].rows.empty())
    self_.chose = true;
  if (Step* step =
          tell(Primitive::Choose, {}, operation_->flag ? "a guess that may not agree with earlier ones" : "")) {
    const bool named = operation_->subject >= 0;
    const auto asker = static_cast<model::Opcode>(operation_->variant);
    const model::Unknown unnamed{.name = asker == model::Opcode::Key    ? "which key this is"
                                         : asker == model::Opcode::Land ? "whether this clause catches it"
                                                                        : "an unknown value"};
    const model::Unknown& unknown = named ? model_.unknowns[operation_->subject] : unnamed;
    step->cell = unknown.name;
    step->after = unknown.type.show(domains[left]);
    step->widens = !operation_->gap.message.empty();
    if (step->widens) step->note = operation_->gap.message;
  }
  return Answer{left};
}

Action::Result Action::halt() {
  draft_.move.halts = draft_.move.progress = true;
  if (setting_up()) note(kSetupGoesOn.gap(operation_->kind == Kind::Fail ? "fail" : "exit"));
  if (operation_->kind == Kind::Fail) {
    tell(Primitive::Fail, {}, operation_->gap.message);
    draft_.move.events.push_back(
        {{Concern::Kind::Assertion}, fmt::format("At {}, {}.", place().str(), operation_->gap.message)});
    return Answer{};
  }
  tell(Primitive::Exit);
  if (setting_up()) return Answer{};
  check_rows_at_end();
  for (int index = 0; const spec::Property& property : model_.spec.properties) {
    if (std::string values; property.kind == spec::Property::Kind::AtEnd && cells_.any(index, draft_, false, &values)) {
      draft_.move.events.push_back({{Concern::Kind::Property, index}, fmt::format("At the end, {}.", values)});
    }
    ++index;
  }
  return Answer{};
}

}  // namespace riffle::semantics
