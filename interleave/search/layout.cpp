#include "interleave/search/layout.hpp"

#include <algorithm>
#include <bit>
#include <set>

namespace riffle::search {

using semantics::Content;
using semantics::SlotId;

namespace {

constexpr std::ptrdiff_t kManyColumns = 48;

}  // namespace

Layout::Layout(const semantics::Slots& slots, const semantics::Assignments& first,
               std::span<const std::vector<SlotId>> alike)
    : slots_(slots) {
  for (const auto& [slot, content] : first) *column(slot).dictionary = Dictionary(content);
  for (const std::vector<SlotId>& group : alike) {
    for (const SlotId slot : group) columns_[slot].dictionary = columns_[group[0]].dictionary;
  }
}

Layout::Column& Layout::add_columns(SlotId up_to) {
  columns_.resize(std::max<std::size_t>(columns_.size(), up_to + 1));
  for (; known_ <= up_to; ++known_) {
    Column& added = columns_[known_];
    added.dictionary = std::make_shared<Dictionary>(slots_[static_cast<SlotId>(known_)].initial);
    added.dictionary->highest_code = added.field.mask;
  }
  return columns_[up_to];
}

Content Layout::content(SlotId slot, const Word* state) { return contents(slot)[field(slot).of(state)]; }

std::uint32_t Layout::Dictionary::code_of(Content content) {
  const auto [code, added] = codes.insert(content, [&](std::uint32_t other) { return contents[other] == content; });
  if (added) contents.push_back(content);
  return code;
}

std::uint32_t Layout::code(SlotId slot, Content content) {
  Dictionary& known = *column(slot).dictionary;
  const std::uint32_t code = known.code_of(content);
  overflowed_ = overflowed_ || code > known.highest_code;
  return code;
}

std::vector<std::pair<BitField, BitField>> Layout::grow_layout() {
  struct Need {
    Column* column;
    int bits;
  };
  const auto contents_of = [](const Column& one) { return one.dictionary ? one.dictionary->contents.size() : 1; };
  // Each slot that starts to change costs a repacking. Where many do, the others and some to come get room beforehand.
  column(static_cast<SlotId>(slots_.size() - 1));
  const auto changing = std::ranges::count_if(columns_, [&](const Column& one) { return contents_of(one) > 1; });
  const bool generous = changing > kManyColumns;
  if (generous) columns_.resize(std::max(columns_.size(), known_ + changing / 4));
  std::set<semantics::SlotKey::Kind> changing_kinds;
  for (SlotId slot = 0; slot < known_; ++slot) {
    if (contents_of(columns_[slot]) > 1) changing_kinds.insert(slots_[slot].key.kind);
  }
  const auto is_constant = [&](SlotId slot) {
    return slots_[slot].key.kind == semantics::SlotKey::Kind::Data
               ? !slots_.written(slot) && slots_[slot].instances.empty()
               : !changing_kinds.contains(slots_[slot].key.kind);
  };
  std::vector<Need> needs;
  for (SlotId slot = 0; Column & one : columns_) {
    const bool constant = slot < known_ && is_constant(slot);
    const auto bits = static_cast<int>(std::bit_width(contents_of(one) - 1));
    if (generous && !(constant && bits == 0)) {
      needs.push_back({&one, bits > 1 ? std::min(bits + 2, 31) : 2});
    } else if (bits != 0) {
      needs.push_back({&one, bits});
    } else {
      one.field = {};
    }
    ++slot;
  }
  std::ranges::sort(
      needs, [](const Need& a, const Need& b) { return std::tie(b.bits, a.column) < std::tie(a.bits, b.column); });
  std::vector<std::vector<Need>> words(words_);
  std::vector<int> spare(words_, 64);
  for (const Need& need : needs) {
    // Fields that have room already stay beside their neighbours, which predicates read together. See leaps.hpp.
    auto room = generous ? std::ranges::find_if(spare, [&](int bits) { return bits >= need.bits; })
                         : std::ranges::max_element(spare);
    if (room == spare.end() || *room < need.bits) {
      if (words.size() > std::numeric_limits<std::uint16_t>::max()) throw OutOfBudget(Bound::Memory);
      words.emplace_back();
      room = spare.insert(spare.end(), 64);
    }
    *room -= need.bits;
    words[room - spare.begin()].push_back(need);
  }

  // Every repacking touches every state, so bits to spare go to the fields that are nearest to needing them.
  std::vector<std::pair<BitField, BitField>> moves;
  const auto fullness = [&](const Need& need) {
    const std::size_t count = contents_of(*need.column);
    return need.bits >= 31
               ? 0
               : static_cast<double>(count * std::bit_width(count)) / static_cast<double>(Word{1} << need.bits);
  };
  for (std::size_t word = 0; word < words.size(); ++word) {
    for (; spare[word] > 0 && !words[word].empty(); --spare[word]) {
      Need& fullest = *std::ranges::max_element(words[word], {}, fullness);
      fullest.bits = std::min(fullest.bits + 1, 31);
    }
    for (std::uint16_t shift = 0; const Need& need : words[word]) {
      const BitField wider{static_cast<std::uint16_t>(word), shift, (1U << need.bits) - 1};
      if (need.column->field.mask != 0) moves.emplace_back(need.column->field, wider);
      need.column->field = wider;
      shift += need.bits;
    }
  }
  for (Column& one : std::span(columns_).first(known_)) one.dictionary->highest_code = one.field.mask;
  for (Column& one : std::span(columns_).first(known_)) one.dictionary->highest_code &= one.field.mask;
  words_ = words.size();
  overflowed_ = false;
  ++version_;
  return moves;
}

}  // namespace riffle::search
