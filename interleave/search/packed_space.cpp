#include "interleave/search/packed_space.hpp"

#include <algorithm>
#include <stdexcept>

namespace riffle::search {

using semantics::SlotId;

namespace {

std::vector<std::vector<SlotId>> record_slots(semantics::Slots& slots,
                                              std::span<const std::vector<semantics::ThreadId>> groups) {
  std::vector<std::vector<SlotId>> all;
  for (const auto& group : groups) {
    all.emplace_back();
    for (const semantics::ThreadId thread : group)
      all.back().push_back(slots.of(semantics::SlotKey::Kind::Thread, thread));
  }
  return all;
}

}  // namespace

semantics::Content PackedSpace::View::get(SlotId slot) {
  if (std::ranges::find(read, slot) == read.end()) read.push_back(slot);
  return layout_.content(slot, state_);
}

PackedSpace::PackedSpace(semantics::Semantics& semantics, const semantics::Assignments& first,
                         std::span<const std::vector<semantics::ThreadId>> like_threads, Budget& budget)
    : semantics_(semantics),
      budget_(budget),
      layout_(semantics.slots(), first, record_slots(semantics.slots(), like_threads)),
      threads_(spec::kMaxThreads),
      properties_(spec::kMaxProperties) {}

void PackedSpace::remember(Branch& root, const View& view, const Word* state, Branch result) {
  Branch* at = &root;
  for (const SlotId slot : view.read) {
    const std::uint32_t code = layout_.field(slot).of(state);
    if (*at == 0) *at = reinterpret_cast<Branch>(&nodes_.emplace_back(Node{layout_.field(slot), code, {}, slot}));
    Node& node = *reinterpret_cast<Node*>(*at);
    if (node.slot != slot) throw std::logic_error("a step depends on more than the slots that it reads");
    if (code < node.first) node.branches.insert(node.branches.begin(), std::exchange(node.first, code) - code, 0);
    node.branches.resize(std::max<std::size_t>(node.branches.size(), code - node.first + 1));
    at = &node.branches[code - node.first];
  }
  *at = result;
}

void PackedSpace::compile(Leaf& leaf) {
  leaf.patches.clear();
  leaf.successors = 0;
  leaf.transitions = static_cast<std::uint32_t>(leaf.moves.size());
  for (const semantics::Move& move : leaf.moves) {
    if (move.halts) continue;
    ++leaf.successors;
    const std::size_t first = leaf.patches.size();
    for (std::size_t word = 0; word < words(); ++word) leaf.patches.insert(leaf.patches.end(), {~Word{0}, 0});
    for (const auto& [slot, content] : move.writes) {
      const Word code = layout_.code(slot, content);
      const BitField field = layout_.field(slot);
      leaf.patches[first + std::size_t{2} * field.word] &= ~(Word{field.mask} << field.shift);
      leaf.patches[first + std::size_t{2} * field.word + 1] |= code << field.shift;
    }
  }
}

const PackedSpace::Leaf* PackedSpace::learn_outlook(const Word* state, semantics::ThreadId thread) {
  budget_.check();
  View view(layout_, state);
  Leaf& leaf = leaves_.emplace_back(Leaf{semantics_.look(thread, view), {}, 0, 0, thread});
  remember(threads_[thread], view, state, reinterpret_cast<Branch>(&leaf) + 1);
  leaf.read = std::move(view.read);
  compile(leaf);
  if (layout_.outgrown()) throw Outgrown{};
  return &leaf;
}

bool PackedSpace::learn_answer(const Word* state, int property, bool answer) {
  budget_.check();
  View view(layout_, state);
  const bool found = semantics_.cells().any(property, view, answer);
  remember(properties_[property], view, state, found ? kYes : kNo);
  return found;
}

PackedSpace::State PackedSpace::pack(const semantics::Assignments& assignments) {
  State state(words());
  for (SlotId slot = 0; slot < semantics_.slots().size(); ++slot) {
    const auto given = std::ranges::lower_bound(assignments, slot, {}, &semantics::Assignments::value_type::first);
    const bool assigned = given != assignments.end() && given->first == slot;
    const Word code = layout_.code(slot, assigned ? given->second : semantics_.slots()[slot].initial);
    state[layout_.field(slot).word] |= code << layout_.field(slot).shift;
  }
  if (layout_.outgrown()) throw Outgrown{};
  return state;
}

PackedSpace::State PackedSpace::after(State state, const semantics::Outlook& outlook, std::size_t move) {
  const auto before = std::span(outlook.moves).first(move);
  const std::size_t successor = move - std::ranges::count_if(before, &semantics::Move::halts);
  const Word* patch = static_cast<const Leaf&>(outlook).patches.data() + 2 * successor * words();
  for (std::size_t word = 0; word < state.size(); ++word)
    state[word] = (state[word] & patch[2 * word]) | patch[2 * word + 1];
  return state;
}

void PackedSpace::widen(StateTable& table) {
  const std::vector<std::pair<BitField, BitField>> moves = layout_.widen();
  table.repack(words(), [&](const Word* from, Word* to) {
    std::fill_n(to, words(), 0);
    for (const auto& [narrow, wide] : moves) to[wide.word] |= Word{narrow.of(from)} << wide.shift;
  });
  for (Node& node : nodes_) node.field = layout_.field(node.slot);
  for (Leaf& leaf : leaves_) compile(leaf);
}

}  // namespace riffle::search
