#include "native/run/memory.hpp"

#include <llvm/Support/MathExtras.h>

#include <algorithm>

namespace riffle::native {

void Memory::add(std::uint64_t address, const Layout& layout, bool in_setup) {
  if (!known_.emplace(address, &layout).second) return;
  const bool preexisting = in_setup && !layout.made_on_first_use;
  for (const auto& [type, offset] : layout.objects) {
    std::vector<std::uint64_t>& all = objects_[type];
    if (preexisting && std::ranges::count(all, address + offset) == 0) all.push_back(address + offset);
  }
  std::int64_t end = 0;
  for (const Leaf& leaf : layout.leaves) {
    const Slot slot{&leaf, address + leaf.offset, preexisting};
    slots_.emplace(slot.address, slot);
    if (preexisting) preexisting_.push_back(slot);
    widest_ = std::max(widest_, leaf.size);
    end = std::max(end, leaf.offset + leaf.size);
  }
  if (end == 0) return;
  const std::int64_t begin = std::ranges::min_element(layout.leaves, {}, &Leaf::offset)->offset;
  child_.ask(Command::Kind::Watch, 0, address + begin, end - begin);
}

std::uint64_t Memory::object(const std::string& type, std::size_t number) const {
  const auto all = objects_.find(type);
  return all != objects_.end() && number < all->second.size() ? all->second[number] : 0;
}

std::vector<Slot> Memory::touched_by(const Event& event) const {
  std::vector<Slot> touched;
  if (event.address == 0) return touched;
  const std::uint64_t end = event.address + std::max<std::int64_t>(event.size, 1);
  for (auto at = slots_.lower_bound(event.address - std::min<std::uint64_t>(widest_, event.address));
       at != slots_.end() && at->first < end; ++at) {
    if (at->first + at->second.leaf->size > event.address) touched.push_back(at->second);
  }
  return touched;
}

std::vector<Slot> Memory::preexisting(std::string_view name) const {
  std::vector<Slot> found;
  for (const Slot& slot : preexisting_) {
    if (designates(name, slot.leaf->path) && std::ranges::count(found, slot.place(), &Slot::place) == 0)
      found.push_back(slot);
  }
  return found;
}

std::int64_t Memory::read(const Slot& slot) {
  const Leaf& leaf = *slot.leaf;
  if (leaf.probe) return child_.ask(Command::Kind::Call, *leaf.probe, slot.address);
  const std::int64_t bits = child_.ask(Command::Kind::Peek, leaf.size, slot.address);
  if (leaf.bit_width == 0) return model::wrap(bits, model::bits_in(leaf.size));
  const std::uint64_t field = bits >> leaf.bit_offset & llvm::maskTrailingOnes<std::uint64_t>(leaf.bit_width);
  return leaf.type.kind == model::ValueType::Kind::Signed
             ? llvm::SignExtend64(field, leaf.bit_width)
             : model::wrap(static_cast<std::int64_t>(field), model::bits_in(leaf.type.size));
}

void Memory::write(const Slot& slot, std::int64_t value) {
  const Leaf& leaf = *slot.leaf;
  if (leaf.bit_width != 0) {
    const auto mask =
        static_cast<std::int64_t>(llvm::maskTrailingOnes<std::uint64_t>(leaf.bit_width) << leaf.bit_offset);
    value = (child_.ask(Command::Kind::Peek, leaf.size, slot.address) & ~mask) | (value << leaf.bit_offset & mask);
  }
  child_.ask(Command::Kind::Poke, leaf.size, slot.address, value);
}

}  // namespace riffle::native
