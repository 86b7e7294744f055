#include "interleave/search/answers.hpp"

#include <cstring>

namespace riffle::search {
namespace {

constexpr std::size_t kMaxTreeDepth = 16;

}  // namespace

std::string Answers::key(const Memo& memo, const Word* state) {
  std::string bytes(memo.mask.size() * sizeof(Word), 0);
  for (std::size_t word = 0; word < memo.mask.size(); ++word) {
    const Word bits = state[word] & memo.mask[word];
    std::memcpy(&bytes[word * sizeof(Word)], &bits, sizeof(Word));
  }
  return bytes;
}

void Answers::set_mask(Memo& memo) {
  memo.mask.assign(layout_.words(), 0);
  for (const semantics::SlotId slot : memo.slots) layout_.field(slot).set(memo.mask.data(), layout_.field(slot).mask);
}

Answers::Said Answers::find(int property, const Word* state) const {
  const Memo& memo = memos_[property];
  const Said said = memo.diagram ? memo.diagram->find(state) : kUnknown;
  return said != kUnknown ? said : find_whole(memo, state);
}

Diagram* Answers::diagram(int property) {
  Memo& memo = memos_[property];
  if (memo.size < whole_answers_) return nullptr;
  if (!memo.diagram) memo.diagram.emplace(layout_);
  return memo.diagram->is_full() ? nullptr : &*memo.diagram;
}

Answers::Said Answers::find_whole(const Memo& memo, const Word* state) const {
  if (memo.slots.empty()) return trees_.find(memo.tree, state, layout_.words());
  const auto found = memo.table.find(key(memo, state));
  return found == memo.table.end() ? kUnknown : found->second;
}

void Answers::remember(int property, std::span<const semantics::SlotId> read, const Word* state, Said said) {
  ++size_;
  Memo& memo = memos_[property];
  ++memo.size;
  if (memo.slots.empty() && read.size() <= kMaxTreeDepth) return trees_.remember(memo.tree, read, state, said);
  const std::size_t known = memo.slots.size();
  for (const semantics::SlotId slot : read) {
    if (slot >= memo.has_slot.size()) memo.has_slot.resize(slot + 1);
    if (!memo.has_slot[slot]) memo.slots.push_back(slot);
    memo.has_slot[slot] = true;
  }
  // An earlier answer did not read the new slots, so it is as right for their first contents as for any.
  if (memo.slots.size() != known) set_mask(memo);
  memo.table.emplace(key(memo, state), said);
}

void Answers::repack(const std::function<void(const Word*, Word*)>& convert) {
  for (Memo& memo : memos_) {
    if (memo.diagram) memo.diagram->refresh();
    if (memo.slots.empty()) continue;
    std::vector<Word> narrow(memo.mask.size());
    std::vector<Word> wide(layout_.words());
    set_mask(memo);
    for (const auto& [bytes, said] : std::exchange(memo.table, {})) {
      std::memcpy(narrow.data(), bytes.data(), bytes.size());
      convert(narrow.data(), wide.data());
      memo.table.emplace(key(memo, wide.data()), said);
    }
  }
}

}  // namespace riffle::search
