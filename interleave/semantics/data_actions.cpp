#include <fmt/core.h>

#include <algorithm>

#include "interleave/model/approximation.hpp"
#include "interleave/semantics/action.hpp"

namespace riffle::semantics {

using machine::Answer;
using model::Bytes;
using model::Order;
using model::Reason;
using model::Value;

namespace {

const model::Narrower kTwoPaths{"Objects", Reason::SeveralObjects,
                                "This handler reaches {class} along two paths, which may be two objects, and one is "
                                "modelled. Give their number with "
                                ".objects<N>() or riffle::objects(\"{class}\", n)."};
const model::Narrower kLockOfOneObject{"Objects", Reason::SeveralObjects,
                                       "{cell} is shared by all objects, but guarded only by {mutex}, of which each "
                                       "object has its own. Give the number of "
                                       "objects with riffle::objects."};
const model::Narrower kMaxOps{"Length of a run", Reason::Truncated,
                              "Some interleavings go past --max-ops {count}. Raise it or leave it out."};
const model::Narrower kUnknownWritten{
    "Unknown values", Reason::UnknownValue,
    "The value written to {cell} here is not known. Settle it with .args, riffle::returns or a .transition row, or add "
    "the source that computes it."};
const model::Narrower kClippedRead{
    "Unknown values", Reason::UnknownValue,
    "This reads far into a long buffer whose contents were not known when it became shared. Say what fills it with "
    "riffle::ignore or a definition in the spec file."};

}  // namespace

std::vector<SlotId> Action::accessed() {
  return slots_.covering(operation_->address.id, operation_->address.bits, operation_->size);
}

std::vector<int> Action::instances_in(const std::vector<SlotId>& slots) const {
  std::vector<int> all;
  for (const SlotId slot : slots) {
    for (const int instance : slots_[slot].instances) {
      if (std::ranges::count(all, instance) == 0) all.push_back(instance);
    }
  }
  return all;
}

const spec::Row* Action::row_for(int cell) const {
  const std::vector<spec::Row>& rows = model_.spec.handlers[self_.handler].rows;
  const auto row = std::ranges::find(rows, cell, &spec::Row::cell);
  return row == rows.end() ? nullptr : &*row;
}

Record::Capture* Action::capture_of(int instance, bool create) {
  const auto at = std::ranges::lower_bound(self_.captures, instance, {}, &Record::Capture::instance);
  if (at != self_.captures.end() && at->instance == instance) return &*at;
  return create ? &*self_.captures.insert(at, {.instance = instance}) : nullptr;
}

bool Action::watched(int cell) const {
  return !world_.rules_.atomic_steps && world_.lessons_.stored.contains(cell) && !world_.lessons_.raced.contains(cell);
}

void Action::check_path(model::Criteria criteria) {
  const Value& address = operation_->address;
  const model::Object& object = model_.objects[world_.machine_.origin(address.id)];
  if (address.tag == 0 || object.kind != model::Object::Kind::Assumed) return;
  const auto first = std::ranges::find(self_.paths, address.id, [](const auto& path) { return path.first; });
  if (first == self_.paths.end()) {
    self_.paths.emplace_back(address.id, address.tag);
  } else if (first->second != address.tag) {
    note(kTwoPaths.gap(object.name, object.name), criteria);
  }
}

void Action::check_locks(const Instance& instance) {
  // A spinlock only counts for plain state: that no other thread looks at it meanwhile is then checked as a race.
  std::vector<SlotId> locks = self_.locks;
  if (operation_->order != Order::Plain)
    std::erase_if(locks, [&](SlotId lock) { return slots_[lock].key.kind == SlotKind::Data; });
  if (locks.empty()) {
    if (world_.lessons_.unlocked.insert(instance.cell).second && cells_.changes_with_others(instance.cell) != 0)
      throw Restart{};
    return;
  }
  const auto exists = [&](model::Object::Kind kind) {
    return std::ranges::count(model_.objects, kind, &model::Object::kind) != 0;
  };
  const auto one_of_many = [&](SlotId lock) {
    const model::ObjectId object = slots_[lock].address().first;
    const model::Object::Kind kind = model_.objects[world_.machine_.origin(object)].kind;
    if (kind != model::Object::Kind::Made) return kind == model::Object::Kind::Assumed;
    return world_.machine_.maker(object) == Semantics::kSetupThread && exists(model::Object::Kind::Assumed) &&
           !exists(model::Object::Kind::Counted);
  };
  const spec::Cell::Kind kind = model_.spec.cells[instance.cell].kind;
  const bool global = !instance.live && model_.objects[instance.object].kind == model::Object::Kind::Global &&
                      kind != spec::Cell::Kind::Calls && kind != spec::Cell::Kind::Store;
  if (global && std::ranges::all_of(locks, one_of_many)) {
    note(kLockOfOneObject.gap(instance.name, world_.name_of(slots_[locks[0]].address())),
         model_.cells[instance.cell].influence);
  }
}

bool Action::admit(const std::vector<SlotId>& slots) {
  const std::vector<int> instances = instances_in(slots);
  if (instances.empty() || setting_up()) return true;
  if (world_.truncates(draft_)) {
    world_.observed_.gaps.insert(kMaxOps.gap(*world_.rules_.max_ops));
    outlook_.truncated = true;
    cut();
    return false;
  }
  if (world_.rules_.max_ops) {
    const SlotId counter = slots_.of(SlotKind::Ops);
    set(counter, Value::of(get(counter).bits + 1));
    draft_.move.progress = true;
  }
  for (const int index : instances) {
    const Instance& instance = cells_.instances()[index];
    if (!world_.lessons_.used.contains(instance.object)) {
      world_.lessons_.used.insert(instance.object);
      const auto contested = [&](const Instance& one) { return one.object == instance.object && one.contested; };
      if (std::ranges::any_of(cells_.instances(), contested)) throw Restart{};
    }
    check_path(model_.cells[cells_.instances()[index].cell].influence);
    check_locks(cells_.instances()[index]);
  }
  return true;
}

Bytes Action::load(const std::vector<SlotId>& slots) {
  const Value& address = operation_->address;
  if (const auto clipped = world_.lessons_.clipped.find(address.id); clipped != world_.lessons_.clipped.end()) {
    for (const auto& [begin, end] : clipped->second) {
      if (address.bits >= end || address.bits + operation_->size <= begin) continue;
      note(kClippedRead.gap(), model_.sites[operation_->site].criteria);
      doubt();
    }
  }
  Bytes bytes;
  for (const SlotId slot : slots) {
    const Slot& data = slots_[slot];
    Value value = get(slot);
    if (value.is(Value::Kind::Anchor)) {
      if (const model::Domain known = known_of(value); known.single()) value = Value::of(known.low());
    }
    bytes.write(data.key.second - operation_->address.bits, data.size, Bytes::of(value, data.size));
  }
  return bytes;
}

void Action::narrate_access(const std::vector<SlotId>& slots, Primitive primitive, Reader& before,
                            const std::string& note) {
  if (!narrate_) return;
  for (const int index : instances_in(slots)) {
    const Instance& instance = cells_.instances()[index];
    const Reading old = cells_.read(instance, before);
    const Reading now = cells_.read(instance, draft_);
    Step& step = *tell(primitive, instance.name, note);
    step.before = cells_.show(instance, old);
    step.after = cells_.show(instance, now);
    step.location =
        instance.presence.value_or(instance.slots.empty() ? 0 : instance.slots[0]) + (std::int64_t{index + 1} << 32);
    step.declared = true;
    step.atomic = operation_->order != Order::Plain;
    step.exact = old.word && now.word;
  }
  for (const SlotId slot : slots) {
    const Slot& data = slots_[slot];
    if (!data.instances.empty() || !slots_.written(slot)) continue;
    const auto [field, name] = model_.field_at(world_.machine_.origin(data.address().first), data.key.second);
    const model::ValueType type =
        field && field->type.size == data.size ? field->type : model::ValueType{.size = static_cast<int>(data.size)};
    const auto show = [&](const Value& value) {
      return value.known() ? type.show(value.bits) : value.unsettled() ? "unknown" : "set";
    };
    const Value old = slots_.value(before.get(slot));
    Step& step = *tell(primitive, name, note);
    step.before = show(old);
    step.after = show(get(slot));
    step.location = slot;
  }
}

// The part of a read that the rules care about.
void Action::observe(const std::vector<SlotId>& slots, std::string note) {
  if (setting_up()) return;
  const auto visible = [&](SlotId slot) { return slots_.read_is_visible(slot, operation_->site); };
  if (std::ranges::none_of(slots, visible)) return;
  for (const SlotId slot : slots) {
    visible(slot);
    outlook_.accesses.push_back(
        {.slot = slot, .atomic = operation_->order != Order::Plain, .site = operation_->site, .at = operation_->at});
  }
  narrate_access(slots, Primitive::Read, draft_, note);
  if (world_.rules_.atomic_steps &&
      (!instances_in(slots).empty() || std::ranges::any_of(slots, [&](SlotId slot) { return slots_.written(slot); }))) {
    set(slots_.of(SlotKind::Turn), Value::of(thread_ + 1));
  }
  for (const int index : instances_in(slots)) {
    const Instance& instance = cells_.instances()[index];
    if (row_for(instance.cell) && (world_.rules_.atomic_steps || world_.lessons_.supplied.contains(self_.handler))) {
      capture_of(index, true)->value = cells_.read(instance, draft_);
    }
    if (watched(instance.cell)) {
      capture_of(index, true)->read_last = true;
      const SlotId fresh = slots_.of(SlotKind::Fresh, index);
      set(fresh, Value::of(get(fresh).bits | static_cast<std::int64_t>(bit(thread_))));
    }
  }
}

// Rows, lost updates and the end of an atomic step, for one declared value that has just been written.
void Action::finish_write(int index, Reader& before, Primitive primitive) {
  const Instance& instance = cells_.instances()[index];
  const spec::Row* row = row_for(instance.cell);
  Record::Capture* capture = capture_of(index, false);
  const Reading written = cells_.read(instance, draft_);
  const bool rereads = primitive != Primitive::Write;
  if (!written.word && row && world_.lessons_.supplied.insert(self_.handler).second) throw Restart{};
  const bool captures = row && (world_.rules_.atomic_steps || world_.lessons_.supplied.contains(self_.handler));
  const Reading from = !captures                                    ? Reading{}
                       : capture && !rereads && capture->value.word ? capture->value
                                                                    : cells_.read(instance, before);
  const bool needs_row = from.word && (!written.word || world_.rules_.atomic_steps);
  const Reading expected{true, needs_row ? cells_.apply_row(*row, *from.word, draft_) : std::nullopt};
  if (!written.word && expected.word) {
    cells_.write(instance, draft_, expected);
    world_.observed_.supplied.emplace(self_.handler, place());
  } else if (!written.word && (!instance.presence || get(*instance.presence) != Value{})) {
    note(kUnknownWritten.gap(instance.name), model_.cells[instance.cell].influence);
  } else if (expected.word && written != expected) {
    draft_.move.events.push_back(
        {{Concern::Kind::Binding, self_.handler},
         fmt::format("From {}, the code writes {} to {}, and the row says {}.", cells_.show(instance, from),
                     cells_.show(instance, written), instance.name, cells_.show(instance, expected))});
  }

  if (primitive == Primitive::Write && !world_.rules_.atomic_steps &&
      world_.lessons_.stored.insert(instance.cell).second)
    throw Restart{};
  if (watched(instance.cell)) {
    const SlotId fresh = slots_.of(SlotKind::Fresh, index);
    if (!rereads && capture && capture->read_last && (static_cast<ThreadSet>(get(fresh).bits) & bit(thread_)) == 0) {
      draft_.move.events.push_back(
          {{Concern::Kind::Race, instance.cell},
           fmt::format("Lost update: another write to {} lands between a read and the store at {}.", instance.name,
                       place().str())});
    }
    set(fresh, {});
  }
  std::erase_if(self_.captures, [&](const Record::Capture& one) { return one.instance == index; });
  if (captures) *capture_of(index, true) = {index, cells_.read(instance, draft_), false, true};
  self_.mid_update |= cells_.changes_with_others(instance.cell);
  if (world_.rules_.atomic_steps && primitive != Primitive::Call) set(slots_.of(SlotKind::Turn), {});
}

void Action::store(const std::vector<SlotId>& slots, const Bytes& data, Primitive primitive) {
  Draft before = draft_;
  std::vector<SlotId> written;
  const bool unseen = operation_->kind == Operation::Kind::Write && operation_->flag;
  for (const SlotId slot : slots) {
    const Slot& target = slots_[slot];
    // That unseen code may write a declared cell is a gap, not a write.
    if (unseen && !target.instances.empty() && !setting_up()) continue;
    const Bytes part = data.slice(target.key.second - operation_->address.bits, target.size);
    const bool one_value = part.pieces().size() == 1 && part.pieces()[0].offset == 0 && part.pieces()[0].from == 0 &&
                           part.pieces()[0].value.is(Value::Kind::Anchor);
    Value value = one_value ? part.pieces()[0].value : part.whole(target.size).value_or(Value::unknown());
    if (!target.instances.empty() && !setting_up()) value = resolve(value);
    set(slot, value);
    written.push_back(slot);
  }
  if (setting_up()) return;
  if (world_.rules_.atomic_steps && (primitive == Primitive::Update || primitive == Primitive::CompareExchange)) {
    set(slots_.of(SlotKind::Turn), Value::of(thread_ + 1));
  }
  for (const SlotId slot : written) slots_.mark_written(slot);
  // The value of an absent entry is being prepared, and is not yet the cell's.
  std::vector<int> instances = instances_in(written);
  std::erase_if(instances, [&](int index) {
    const std::optional<SlotId> presence = cells_.instances()[index].presence;
    return presence && before.get(*presence) == 0 && draft_.get(*presence) == 0;
  });
  for (const int index : instances) finish_write(index, before, primitive);
  for (const SlotId slot : written) {
    if (operation_->in_loop || repeats())
      draft_.move.progress = draft_.move.progress || before.get(slot) != draft_.get(slot);
    const bool atomic = operation_->order != Order::Plain || primitive == Primitive::Call;
    if (!unseen)
      outlook_.accesses.push_back(
          {slot, true, atomic, primitive == Primitive::Write, get(slot), operation_->site, operation_->at});
    if (operation_->order != Order::Plain)
      track_spinlock(slot, primitive == Primitive::Write ? Value{} : slots_.value(before.get(slot)), primitive);
  }
  narrate_access(written, primitive, before, unseen ? "by a function with no body" : "");
  cells_.judge_write(instances, before, draft_);
}

void Action::track_spinlock(SlotId slot, const Value& old, Primitive primitive) {
  const bool swaps = primitive == Primitive::CompareExchange ||
                     (primitive == Primitive::Update &&
                      static_cast<model::Arithmetic>(operation_->variant) == model::Arithmetic::Exchange);
  const bool held = std::ranges::count(self_.locks, slot) != 0;
  if (held && get(slot) == Value{}) {
    std::erase(self_.locks, slot);
    self_.mid_update = 0;
  } else if (!held && swaps && old == Value{} && get(slot) == Value::of(1) && slots_[slot].instances.empty()) {
    self_.locks.push_back(slot);
  }
}

Action::Result Action::read() {
  const std::vector<SlotId> slots = accessed();
  if (!admit(slots)) return std::nullopt;
  observe(slots);
  return Answer{0, load(slots)};
}

Action::Result Action::write() {
  const std::vector<SlotId> slots = accessed();
  if (!operation_->flag && !admit(slots)) return std::nullopt;
  store(slots, operation_->data, Primitive::Write);
  return Answer{};
}

Action::Result Action::update() {
  const std::vector<SlotId> slots = accessed();
  if (!admit(slots)) return std::nullopt;
  const std::int64_t size = operation_->size;
  if (slots.size() == 1) resolve(get(slots[0]));
  const Bytes old = load(slots);
  const auto operation = static_cast<model::Arithmetic>(operation_->variant);
  Bytes result = operation_->data;
  if (operation != model::Arithmetic::Exchange) {
    Value left = old.whole(size).value_or(Value::unknown());
    const Value right = operation_->data.whole(size).value_or(Value::unknown());
    const bool moves_pointer = left.pointer() && operation <= model::Arithmetic::Subtract;
    left.bits = model::compute(operation, left.bits, right.bits, model::bits_in(size));
    result = Bytes::of(right.known() && (left.known() || moves_pointer) ? left : Value::unknown(), size);
  }
  store(slots, result, Primitive::Update);
  return Answer{0, old};
}

// Empty if this way contradicts what is known.
std::optional<bool> Action::equal(const Value& left, const Value& right) {
  if (left.is(Value::Kind::Anchor) && right.is(Value::Kind::Anchor) && left.id == right.id) return true;
  if (!left.unsettled() && !right.unsettled()) return left.same(right);
  const bool same = choices_.pick(2) == 0;
  const Value& anchor = left.known() ? right : left;
  const Value& other = left.known() ? left : right;
  if (!anchor.is(Value::Kind::Anchor) || !other.known()) {
    doubt();
    return same;
  }
  const model::Domain one = model::Domain::only(other.bits);
  const model::Domain after = same ? known_of(anchor).intersect(one) : known_of(anchor).without(one);
  if (after.empty()) return std::nullopt;
  if ((anchor.flags & Value::kDoubtful) != 0) doubt();
  set(anchor.id, Value::of(world_.machine_.domains().intern(after) + 1));
  return same;
}

Action::Result Action::compare_exchange() {
  const std::vector<SlotId> slots = accessed();
  if (!admit(slots)) return std::nullopt;
  const Value current =
      slots.size() == 1 ? get(slots[0]) : load(slots).whole(operation_->size).value_or(Value::unknown());
  const std::optional<bool> matches = equal(current, operation_->operand);
  if (!matches) return std::nullopt;
  const Bytes old = load(slots);
  const bool spurious = *matches && operation_->flag && !setting_up() && choices_.pick(2) == 1;
  if (*matches && !spurious) {
    store(slots, operation_->data, Primitive::CompareExchange);
    return Answer{1, old};
  }
  draft_.move.spurious = spurious;
  if (spurious && world_.rules_.atomic_steps && !model_.spec.handlers[self_.handler].rows.empty()) self_.chose = true;
  observe(slots, spurious ? "a weak compare-exchange fails spuriously" : "the compare-exchange fails");
  return Answer{0, old};
}

Action::Result Action::count() {
  const std::vector<SlotId> slots = accessed();
  if (!admit(slots)) return std::nullopt;
  store(slots, Bytes::of(Value::of(get(slots[0]).bits + 1), operation_->size), Primitive::Call);
  return Answer{};
}

}  // namespace riffle::semantics
