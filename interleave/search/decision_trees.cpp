#include "interleave/search/decision_trees.hpp"

#include <stdexcept>

namespace riffle::search {

DecisionTrees::Branch DecisionTrees::far(const Node& from, const Word* state) const {
  const auto found = far_.find(from.key(state));
  return found == far_.end() ? 0 : found->second;
}

DecisionTrees::Branch& DecisionTrees::place(Node& from, const Word* state) {
  const std::uint32_t code = from.field.of(state);
  if (from.near(state) != 0) return from.branches[code - from.first];
  if (const auto found = far_.find(from.key(state)); found != far_.end()) return found->second;
  if (from.used++ == 0) from.first = code;
  const std::uint32_t first = std::min(from.first, code);
  const std::uint32_t count = std::max(from.first + from.count, code + 1) - first;
  if (count > 256 + 8 * from.used) return far_[from.key(state)];
  from.branches.insert(from.branches.begin(), from.first - first, 0);
  from.branches.resize(count + 1);
  from.first = first;
  from.count = count;
  return from.branches[code - first];
}

void DecisionTrees::remember(Branch& root, std::span<const semantics::SlotId> read, const Word* state, Branch result) {
  Branch* at = &root;
  for (const semantics::SlotId slot : read) {
    if (*at == 0) {
      nodes_.push_back({.field = layout_.field(slot), .slot = slot, .number = static_cast<std::uint32_t>(nodes_.size())});
      *at = reinterpret_cast<Branch>(&nodes_.back()) + 1;
    }
    if (!is_node(*at) || node(*at).slot != slot)
      throw std::logic_error("a step depends on more than the slots that it reads");
    at = &place(node(*at), state);
  }
  *at = result;
}

void DecisionTrees::refresh() {
  for (Node& one : nodes_) one.field = layout_.field(one.slot);
}

}  // namespace riffle::search
