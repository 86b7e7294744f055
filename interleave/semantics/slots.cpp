#include "interleave/semantics/slots.hpp"

#include <algorithm>

namespace riffle::semantics {

using model::Value;

Slots::Slots(machine::Machine& machine, Lessons& lessons) : machine_(machine), lessons_(lessons) { values_.intern({}); }

SlotId Slots::of(SlotKey::Kind kind, std::int64_t first, std::int64_t second, std::int64_t third) {
  const SlotKey key{kind, first, second, third};
  const auto [found, added] = ids_.try_emplace(key, static_cast<SlotId>(slots_.size()));
  if (added) slots_.push_back({.key = key});
  return found->second;
}

void Slots::cut(const Address& at) {
  if (!lessons_.cuts.insert(at).second) return;
  const auto after = data_.lower_bound(at);
  if (after == data_.begin()) return;
  const auto& [start, slot] = *std::prev(after);
  if (start.first == at.first && start.second + slots_[slot].size > at.second) throw Restart{};
}

SlotId Slots::add_data(const Address& at, std::int64_t size) {
  const SlotId slot = of(SlotKey::Kind::Data, at.first, at.second);
  const model::Bytes& image = machine_.model().objects[machine_.origin(at.first)].initial;
  Value initial = image.slice(at.second, size).whole(size).value_or(Value::unknown());
  if (initial.is(Value::Kind::Unknown)) {
    initial = {.kind = Value::Kind::Anchor,
               .id = of(SlotKey::Kind::Anchor, -1, at.first, at.second),
               .bits = machine_.domains().intern(model::Domain::of_width(model::bits_in(size)))};
  }
  slots_[slot].size = size;
  slots_[slot].initial = content(initial);
  if (lessons_.written.contains(at)) slots_[slot].ordinal = written_++;
  data_.emplace(at, slot);
  return slot;
}

std::vector<SlotId> Slots::covering(model::ObjectId object, std::int64_t offset, std::int64_t size) {
  cut({object, offset});
  cut({object, offset + size});
  std::vector<SlotId> found;
  for (std::int64_t at = offset; at < offset + size; at += slots_[found.back()].size) {
    if (const auto known = data_.find({object, at}); known != data_.end()) {
      found.push_back(known->second);
      continue;
    }
    const std::int64_t word_end = (at | 7) + 1;
    found.push_back(add_data({object, at}, std::min(word_end, lessons_.cuts.upper_bound({object, at})->second) - at));
  }
  return found;
}

void Slots::mark_written(SlotId slot) {
  if (written(slot)) return;
  Slot& data = slots_[slot];
  data.ordinal = written_++;
  lessons_.written.insert(data.address());
  if (data.silent_readers.empty()) return;
  // The same reads will meet this slot's neighbours in an array, so they are heard from now on wherever they go.
  lessons_.loud.merge(data.silent_readers);
  throw Restart{};
}

bool Slots::read_is_visible(SlotId slot, model::SiteId site) {
  if (written(slot) || !slots_[slot].instances.empty() || lessons_.loud.contains(site)) return true;
  slots_[slot].silent_readers.insert(site);
  return false;
}

}  // namespace riffle::semantics
