#include "interleave/semantics/weak_slot.hpp"

namespace riffle::semantics {

using Use = weak::Laggards::Use;

WeakSlot::WeakSlot(machine::Machine& machine, Slots& slots, Refinements& refinements, weak::Fences fences,
                   const std::vector<ThreadId>& threads, MemoryModel model)
    : machine_(machine),
      slots_(slots),
      refinements_(refinements),
      fences_(fences),
      model_(model),
      slot_(slots.of(SlotKey::Kind::WeakMemory)) {
  memories_.intern({weak::Memory(fences, threads).pack()});
  values.intern({});
}

weak::Memory WeakSlot::load(Reader& state) const {
  return weak::Memory::unpack(fences_, memories_[slots_.value(state.get(slot_)).bits].bytes);
}

void WeakSlot::save(weak::Memory memory, WorkingState& state) {
  const auto laggards = [&](const Address& at) -> const weak::Laggards* {
    return model_ != MemoryModel::HappensBefore && laggards_of(at).use == Use::Any ? &laggards_of(at) : nullptr;
  };
  memory.collect(laggards, refinements_.spawned_again);
  if (model_ == MemoryModel::Widened && memory.widen()) refinements_.has_widened = true;
  const Content content = slots_.content(model::Value::of(memories_.intern({memory.pack()})));
  if (content != state.get(slot_)) state.set(slot_, content);
}

std::vector<std::size_t> WeakSlot::sources(const weak::Memory& memory, const weak::History& history, ThreadId thread,
                                           const weak::AtomicAccess& access, bool may_only_read,
                                           bool needs_later_values) {
  std::vector<std::size_t> places{history.latest()};
  if (model_ == MemoryModel::HappensBefore) return places;
  weak::Laggards& laggards = laggards_of(access.at);
  const Use use = access.reads && !may_only_read ? Use::OnlyUpdates : Use::Any;
  bool is_news = laggards.use == Use::OnlyUpdates && use == Use::Any;
  laggards.use = std::max(laggards.use, use);
  for (std::size_t place = history.latest(), oldest = memory.oldest_visible(thread, history); place-- > oldest;) {
    const weak::Write& write = history.writes[place];
    const bool can_follow = access.writes && !write.covered;
    if (can_follow) is_news |= laggards.writers.insert(thread).second;
    if ((may_only_read && write.forgotten) || (can_follow && needs_later_values))
      is_news |= laggards.readers.insert(thread).second;
    // A known laggard has passed whatever it could use of those that a forgotten write stands for.
    if (!write.forgotten && (may_only_read || can_follow)) places.push_back(place);
  }
  if (is_news) throw Restart{};
  return places;
}

}  // namespace riffle::semantics
