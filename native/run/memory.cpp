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
  for (const Member& member : layout.members) {
    const Slot slot{&member, address + member.offset, preexisting};
    slots_.emplace(slot.address, slot);
    if (preexisting) preexisting_.push_back(slot);
    widest_ = std::max(widest_, member.size);
    end = std::max(end, member.offset + member.size);
  }
  if (end == 0) return;
  const std::int64_t begin = std::ranges::min_element(layout.members, {}, &Member::offset)->offset;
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
    if (at->first + at->second.member->size > event.address) touched.push_back(at->second);
  }
  return touched;
}

std::vector<Slot> Memory::preexisting(std::string_view name) const {
  std::vector<Slot> found;
  for (const Slot& slot : preexisting_) {
    if (designates(name, slot.member->path) && std::ranges::count(found, slot.place(), &Slot::place) == 0)
      found.push_back(slot);
  }
  return found;
}

std::int64_t Memory::read(const Slot& slot) {
  const Member& member = *slot.member;
  if (member.probe) return child_.ask(Command::Kind::Call, *member.probe, slot.address);
  const std::int64_t bits = child_.ask(Command::Kind::Peek, member.size, slot.address);
  if (member.bit_width == 0) return model::wrap(bits, model::bits_in(member.size));
  const std::uint64_t field = bits >> member.bit_offset & llvm::maskTrailingOnes<std::uint64_t>(member.bit_width);
  return member.type.kind == model::ValueType::Kind::Signed
             ? llvm::SignExtend64(field, member.bit_width)
             : model::wrap(static_cast<std::int64_t>(field), model::bits_in(member.type.size));
}

void Memory::write(const Slot& slot, std::int64_t value) {
  const Member& member = *slot.member;
  if (member.bit_width != 0) {
    const auto mask =
        static_cast<std::int64_t>(llvm::maskTrailingOnes<std::uint64_t>(member.bit_width) << member.bit_offset);
    value = (child_.ask(Command::Kind::Peek, member.size, slot.address) & ~mask) | (value << member.bit_offset & mask);
  }
  child_.ask(Command::Kind::Poke, member.size, slot.address, value);
}

}  // namespace riffle::native
