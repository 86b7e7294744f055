#include "interleave/search/decision_trees.hpp"

#include <stdexcept>

namespace riffle::search {

DecisionTrees::Branch DecisionTrees::far(Branch node, const Word* state) const {
  return far_.find(key(node, nodes_[node].field.of(state)));
}

DecisionTrees::Branch& DecisionTrees::place(Branch index, const Word* state) {
  Node& node = nodes_[index];
  const std::uint32_t code = node.field.of(state);
  if (code - node.first >= node.count) {
    if (node.count == 0) node.first = code;
    // With room to spare on the side that grows, so that a table is moved only now and then.
    const std::uint32_t first = code < node.first ? code - std::min(code, node.count / 2) : node.first;
    const std::uint32_t end = code < node.first ? node.first + node.count : code + 1 + node.count / 2;
    if (end - first > 128 + 16 * std::size_t{extents_[index].used}) {
      Branch& branch = far_[key(index, code)];
      extents_[index].used += branch == 0 ? 1 : 0;
      branches_[node.base + node.count] = kFar;
      return branch;
    }
    const std::size_t base = branches_.size();
    if (base + end - first >= std::numeric_limits<std::uint32_t>::max()) throw OutOfBudget(Bound::Memory);
    branches_.resize(base + end - first + 1);
    std::copy_n(&branches_[node.base], node.count, &branches_[base + node.first - first]);
    branches_.back() = branches_[node.base + node.count];
    for (std::uint32_t covered = first; branches_.back() == kFar && covered < end; ++covered) {
      if (covered - node.first >= node.count) branches_[base + covered - first] = far_.find(key(index, covered));
    }
    node = {node.field, first, end - first, static_cast<std::uint32_t>(base)};
  }
  Branch& branch = branches_[node.base + code - node.first];
  extents_[index].used += branch == 0 ? 1 : 0;
  return branch;
}

DecisionTrees::Branch DecisionTrees::add_node(semantics::SlotId slot) {
  nodes_.push_back({layout_.field(slot)});
  extents_.push_back({slot});
  return ~static_cast<Branch>(nodes_.size() - 1);
}

void DecisionTrees::expect_node(Branch node, semantics::SlotId slot) const {
  if (node >= 0 || extents_[~node].slot != slot)
    throw std::logic_error("a step depends on more than the slots that it reads");
}

void DecisionTrees::remember(Branch& root, std::span<const semantics::SlotId> read, const Word* state, Branch result) {
  Branch* at = &root;
  for (const semantics::SlotId slot : read) {
    if (*at == 0) *at = add_node(slot);
    expect_node(*at, slot);
    at = &place(~*at, state);
  }
  *at = result;
}

void DecisionTrees::refresh() {
  for (std::size_t node = 0; node < nodes_.size(); ++node) nodes_[node].field = layout_.field(extents_[node].slot);
}

}  // namespace riffle::search
