#include <algorithm>

#include "interleave/machine/tags.hpp"
#include "interleave/model/ranged_unknown.hpp"
#include "interleave/semantics/executor.hpp"
#include "interleave/semantics/lookahead.hpp"
#include "interleave/semantics/slot_bytes.hpp"

namespace riffle::semantics {

using model::Bytes;
using model::Reason;
using model::Value;
using WriteKind = DataWrite::Kind;

namespace {

const model::Narrower kMaxOps{"Length of a run", Reason::Truncated,
                              "Some interleavings go past --max-ops {count}. Raise it or leave it out."};
const model::Narrower kClippedRead{
    "Unknown values", Reason::UnknownValue,
    "This reads far into a long buffer whose contents were not known when it became shared. Say what fills it with "
    "riffle::ignore or a definition in the spec file."};

bool keeps_range_if_zero_extended(const model::Piece& piece, machine::Machine& machine) {
  if (!model::range_of(piece.value) || piece.offset != 0 || piece.from != 0) return false;
  const model::Domain& values = machine.domains()[*model::range_of(piece.value)];
  return values.low() >= 0 && values.fits(model::bits_in(piece.size));
}

}  // namespace

DataAccess Executor::access_to(const machine::Target& target) {
  DataAccess access{target};
  try {
    access.slots = slots_.covering(target.address.id, target.address.bits, target.size);
  } catch (const Restart&) {
    learn_boundaries_ahead(world_, self_.local, action_.state);
    throw;
  }
  access.instances = action_.instances_in(access.slots);
  return access;
}

/// False if the access would go past --max-ops.
bool Executor::admit(const DataAccess& access) {
  if (access.instances.empty() || action_.constructs()) return true;
  if (world_.truncates(action_.state)) {
    world_.observed().gaps.insert(kMaxOps.gap(*world_.rules().max_ops));
    action_.thread_moves.truncated = true;
    cut();
    return false;
  }
  if (world_.rules().max_ops) {
    const SlotId counter = slots_.of(SlotKind::Ops);
    action_.set(counter, Value::of(action_.get(counter).bits + 1));
    move_.progress = true;
  }
  tell_monitors(&Monitor::before_cell_access, access);
  return true;
}

Bytes Executor::load(const DataAccess& access) {
  const Value& address = access.target.address;
  if (const auto clipped = world_.refinements().clipped.find(address.id);
      clipped != world_.refinements().clipped.end()) {
    for (const auto& [begin, end] : clipped->second) {
      if (address.bits >= end || address.bits + access.target.size <= begin) continue;
      action_.note(kClippedRead.gap(), model_.sites[action_.operation->site].criteria);
      action_.doubt();
    }
  }
  Bytes bytes;
  for (const SlotId slot : access.slots) {
    const Slot& data = slots_[slot];
    Value value = action_.get(slot);
    if (value.is(Value::Kind::Anchor)) {
      if (const model::Domain known = action_.paths.values_of(value.as_anchor(), action_.state); known.single())
        value = Value::of(known.low());
    }
    bytes.write(data.key.second - address.bits, data.size, bytes_in(data, value));
  }
  return bytes;
}

// A read of data that nobody writes concerns no card and no trace.
void Executor::announce_read(const DataAccess& access, Narrator::ReadKind kind) {
  if (action_.setting_up()) return;
  bool visible = false;
  for (const SlotId slot : access.slots) visible |= slots_.read_is_visible(slot, action_.operation->site);
  if (!visible) return;
  narrator_.read(access, kind);
  tell_monitors(&Monitor::after_read, access);
}

/// Gives the slots that it has set.
std::vector<SlotId> Executor::put(const DataAccess& access, const Bytes& data, bool spares_cells) {
  std::vector<SlotId> written;
  for (const SlotId slot : access.slots) {
    const Slot& target = slots_[slot];
    const bool is_cell = !target.instances.empty() && !action_.setting_up();
    const auto given = [&](int instance) { return has_given_start(instance); };
    if ((is_cell && spares_cells) || (action_.constructs() && std::ranges::any_of(target.instances, given))) continue;
    const Bytes part = data.slice(target.key.second - access.target.address.bits, target.size);
    const bool keeps_range =
        part.pieces().size() == 1 && keeps_range_if_zero_extended(part.pieces()[0], world_.machine());
    const Value value = keeps_range ? part.pieces()[0].value : value_for(target, part, terms());
    if (value.is(Value::Kind::Unknown) && !spares_cells) world_.observed().guessed = true;
    action_.set(slot, is_cell ? settled_in(target, value) : value);
    written.push_back(slot);
  }
  return written;
}

void Executor::store(const DataAccess& access, const Bytes& data, WriteKind kind) {
  if (action_.setting_up()) {
    put(access, data, false);
    return;
  }
  WorkingState before = action_.state;
  // That unseen code may write a declared cell is a gap, not a write.
  DataWrite write{{access.target, put(access, data, kind == WriteKind::Unseen)}, kind, before};
  for (const SlotId slot : write.slots) slots_.mark_written(slot);
  // The value of an absent entry is being prepared, and is not yet the cell's.
  write.instances = action_.instances_in(write.slots);
  std::erase_if(write.instances, [&](int index) {
    const std::optional<SlotId> presence = action_.instance(index).presence;
    return presence && before.get(*presence) == 0 && action_.state.get(*presence) == 0;
  });
  tell_monitors(&Monitor::after_write, write);
  for (const SlotId slot : write.slots) {
    if (action_.operation->in_loop || action_.repeats())
      move_.progress = move_.progress || before.get(slot) != action_.state.get(slot);
    if (write.atomic()) track_spinlock(slot, write);
  }
  narrator_.wrote(write);
}

// An atomic that a thread swaps from 0 to 1 counts as one of its locks, until the thread sets it to 0 again.
void Executor::track_spinlock(SlotId slot, const DataWrite& write) {
  const auto* update = action_.operation->as_if<op::Update>();
  const bool swaps =
      write.kind == WriteKind::CompareExchange || (update && update->operation == model::Arithmetic::Exchange);
  if (holds(slot) && action_.get(slot) == Value{}) {
    std::erase(self_.locks, slot);
    tell_monitors(&Monitor::after_unlock, slot);
  } else if (!holds(slot) && swaps && slots_.value(write.before.get(slot)) == Value{} &&
             action_.get(slot) == Value::of(1) && slots_[slot].instances.empty()) {
    self_.locks.push_back(slot);
  }
}

Executor::Result Executor::execute(const op::Read& read) {
  const DataAccess access = access_to(read.target);
  if (!admit(access)) return std::nullopt;
  announce_read(access);
  Answer answer{0, load(access)};
  for (const model::Piece& piece : answer.data.pieces()) {
    if (model_.loan && piece.value.is(Value::Kind::Shared) && world_.machine().origin(piece.value.id) == *model_.loan)
      answer.loans.push_back(load(access_to({piece.value, machine::kSizeOfLoanWithTags})));
  }
  return answer;
}

Executor::Result Executor::execute(const op::Write& write) {
  const DataAccess access = access_to(write.target);
  if (!write.by_unseen_code && !admit(access)) return std::nullopt;
  store(access, write.data, write.by_unseen_code ? WriteKind::Unseen : WriteKind::Store);
  return Answer{};
}

Executor::Result Executor::execute(const op::Update& update) {
  using model::Arithmetic;
  const DataAccess access = access_to(update.target);
  if (!admit(access)) return std::nullopt;
  const std::int64_t size = update.target.size;
  if (access.slots.size() == 1) settled_in(slots_[access.slots[0]], action_.get(access.slots[0]));
  const Bytes old = load(access);
  Bytes result = update.operand;
  if (update.operation != Arithmetic::Exchange) {
    Value value = terms().join(old, size);
    const Value operand = terms().join(update.operand, size);
    const bool moves = update.operation == Arithmetic::Add || update.operation == Arithmetic::Subtract;
    if (value.pointer() && moves && operand.known()) {
      value.bits = model::compute(update.operation, value.bits, operand.bits, 64);
    } else {
      value = terms().compute(update.operation, value, operand, model::bits_in(size));
    }
    const bool too_deep = value.is(Value::Kind::Anchor) && terms().depth(value.id) > machine::kDeepTerm.limit;
    result = Bytes::of(too_deep ? Value::unknown() : value, size);
  }
  store(access, result, WriteKind::Update);
  return Answer{0, old};
}

Executor::Result Executor::execute(const op::CompareExchange& exchange) {
  const DataAccess access = access_to(exchange.target);
  if (!admit(access)) return std::nullopt;
  const std::optional<bool> matches = equal(load_word(access), exchange.expected);
  if (!matches) return std::nullopt;
  const Bytes old = load(access);
  const bool spurious = *matches && exchange.weak && !action_.setting_up() && choices_.pick(2) == 1;
  if (*matches && !spurious) {
    if (!action_.may_write) return std::nullopt;
    store(access, exchange.desired, WriteKind::CompareExchange);
    return Answer{1, old};
  }
  move_.spurious = spurious;
  if (spurious) tell_monitors(&Monitor::after_spurious_failure);
  announce_read(access, spurious ? Narrator::ReadKind::SpuriouslyFailedExchange : Narrator::ReadKind::FailedExchange);
  return Answer{0, old};
}

Executor::Result Executor::execute(const op::Count& count) {
  const DataAccess access = access_to(count.target);
  if (!admit(access)) return std::nullopt;
  store(access, Bytes::of(Value::of(action_.get(access.slots[0]).bits + 1), count.target.size), WriteKind::Count);
  return Answer{};
}

Executor::Result Executor::execute(const op::Fence&) {
  narrator_.did(Primitive::Fence);
  return Answer{};
}

}  // namespace riffle::semantics
