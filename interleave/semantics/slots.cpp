#include "interleave/semantics/slots.hpp"

#include <algorithm>

namespace riffle::semantics {

using model::Value;

Slots::Slots(machine::Machine& machine, Refinements& refinements) : machine_(machine), refinements_(refinements) {
  values_.intern({});
  later_threads_.intern({});
}

Value Slots::pack_threads(const ThreadSet& threads) {
  const ThreadSet later = threads & ~ThreadSet(FewThreads::all());
  return {Value::Kind::Bits, later.empty() ? 0 : later_threads_.intern(later),
          static_cast<std::int64_t>(threads.words()[0])};
}

ThreadSet Slots::unpack_threads(const Value& value) const {
  return later_threads_[value.id] | ThreadSet(FewThreads(std::array{static_cast<std::uint64_t>(value.bits)}));
}

SlotId Slots::of(SlotKey::Kind kind, std::int64_t first, std::int64_t second, std::int64_t third) {
  const SlotKey key{kind, first, second, third};
  const auto [slot, added] = ids_.insert(key.hash(), [&](SlotId other) { return slots_[other].key == key; });
  if (added) slots_.push_back({.key = key});
  return slot;
}

std::optional<SlotId> Slots::data_at(const Address& at) const {
  const SlotKey key{SlotKey::Kind::Data, at.first, at.second};
  return ids_.find(key.hash(), [&](SlotId other) { return slots_[other].key == key; });
}

bool Slots::add_boundary(const Address& at) {
  if (!refinements_.slot_boundaries.insert(at).second) return false;
  const auto after = data_.lower_bound(at);
  if (after == data_.begin()) return false;
  const auto& [start, slot] = *std::prev(after);
  return start.first == at.first && start.second + slots_[slot].size > at.second;
}

model::Bytes Slots::contents_of(model::ObjectId object, Reader& state) const {
  model::Bytes bytes = machine_.model().objects[machine_.origin(object)].initial;
  for (auto at = data_.lower_bound({object, 0}); at != data_.end() && at->first.first == object; ++at) {
    const std::int64_t size = slots_[at->second].size;
    bytes.write(at->first.second, size, model::Bytes::of(value(state.get(at->second)), size));
  }
  return bytes;
}

SlotId Slots::add_data(const Address& at, std::int64_t size) {
  const SlotId slot = of(SlotKey::Kind::Data, at.first, at.second);
  const model::Bytes& image = machine_.model().objects[machine_.origin(at.first)].initial;
  Value initial = image.slice(at.second, size).whole(size).value_or(Value::unknown());
  if (initial.is(Value::Kind::Unknown)) {
    initial = machine_.terms().variable({solver::Variable::kImage, at.first, at.second,
                                         machine_.domains().intern(model::Domain::of_width(model::bits_in(size)))});
  }
  slots_[slot].size = size;
  slots_[slot].initial = content(initial);
  if (refinements_.written.contains(at)) slots_[slot].ordinal = written_++;
  data_.emplace(at, slot);
  return slot;
}

std::vector<SlotId> Slots::covering(model::ObjectId object, std::int64_t offset, std::int64_t size) {
  if (const auto whole = data_at({object, offset}); whole && slots_[*whole].size == size) return {*whole};
  bool splits = add_boundary({object, offset});
  splits |= add_boundary({object, offset + size});
  if (splits) throw Restart{};
  std::vector<SlotId> found;
  for (std::int64_t at = offset; at < offset + size; at += slots_[found.back()].size) {
    if (const std::optional<SlotId> known = data_at({object, at})) {
      found.push_back(*known);
      continue;
    }
    const std::int64_t word_end = (at | 7) + 1;
    found.push_back(add_data({object, at},
                             std::min(word_end, refinements_.slot_boundaries.upper_bound({object, at})->second) - at));
  }
  return found;
}

void Slots::mark_written(SlotId slot) {
  if (written(slot)) return;
  Slot& data = slots_[slot];
  data.ordinal = written_++;
  refinements_.written.insert(data.address());
  if (data.invisible_readers.empty()) return;
  // The same sites will read this slot's neighbours in an array. Making all their reads visible saves a restart for
  // each.
  refinements_.visible_reads.merge(data.invisible_readers);
  throw Restart{};
}

bool Slots::read_is_visible(SlotId slot, model::SiteId site) {
  if (written(slot) || !slots_[slot].instances.empty() || refinements_.visible_reads.contains(site)) return true;
  slots_[slot].invisible_readers.insert(site);
  return false;
}

}  // namespace riffle::semantics
