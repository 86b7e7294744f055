#include "interleave/search/leaps.hpp"

namespace riffle::search {
namespace {

constexpr int kNodesPerWindow = 32;
constexpr int kMaxNodesPerLeap = 4 * kNodesPerWindow;
constexpr int kCacheBits = 15;

}  // namespace

bool Leaps::Window::add(const BitField& field) {
  for (std::size_t index = 0; index < kWordsPerWindow; ++index) {
    if (masks[index] != 0 && words[index] != field.word) continue;
    words[index] = field.word;
    masks[index] |= field.bits();
    return true;
  }
  return field.mask == 0;
}

bool Leaps::Window::has(const BitField& field) const {
  Word missing = field.bits();
  for (std::size_t index = 0; index < kWordsPerWindow; ++index)
    missing &= words[index] == field.word ? ~masks[index] : ~Word{0};
  return missing == 0;
}

Leaps::Branch Leaps::open_window(const DecisionTrees& trees, Branch from, const Word* state) {
  Window window{.is_set = true};
  Branch at = from;
  for (int nodes = 0; at < 0 && nodes < kNodesPerWindow && window.add(trees.field(at)); ++nodes)
    at = trees.child(at, state);
  // A path that is cut short would leave the window too small for good.
  if (at != 0) windows_[~from] = window;
  return at;
}

inline Leaps::Branch Leaps::leap(const DecisionTrees& trees, Branch from, const Word* state) {
  const Window& window = windows_[~from];
  if (!window.is_set) [[unlikely]]
    return open_window(trees, from, state);
  Bits bits;  // Set before use
  std::uint64_t hash = model::mix(0, from);
  for (std::size_t index = 0; index < kWordsPerWindow; ++index) {
    bits[index] = state[window.words[index]] & window.masks[index];
    hash = model::mix(hash, bits[index]);
  }
  Leap& known = cache_[hash >> (64 - kCacheBits)];
  Word difference = known.from ^ from;
  for (std::size_t index = 0; index < kWordsPerWindow; ++index) difference |= known.bits[index] ^ bits[index];
  if (difference == 0) [[likely]]
    return known.to;
  Branch at = from;
  for (int nodes = 0; at < 0 && nodes < kMaxNodesPerLeap && window.has(trees.field(at)); ++nodes)
    at = trees.child(at, state);
  if (at != 0) known = {bits, from, at};
  return at;
}

// A leap at a time for all states, so that the processor overlaps their loads.
void Leaps::find_each(const Diagram& diagram, const Word* states, std::size_t count, std::size_t words,
                      Branch* results) {
  const DecisionTrees& trees = diagram.trees();
  if (layout_version_ != diagram.layout().version() || cache_.empty()) {
    layout_version_ = diagram.layout().version();
    windows_.clear();
    cache_.assign(std::size_t{1} << kCacheBits, {});
  }
  windows_.resize(trees.nodes());
  std::fill_n(results, count, diagram.root());
  bool open = true;
  for (std::size_t left = diagram.longest_path(); open && left != 0; --left) {
    open = false;
    for (std::size_t one = 0; one < count; ++one) {
      if (results[one] < 0) open |= (results[one] = leap(trees, results[one], states + one * words)) < 0;
    }
  }
  for (std::size_t one = 0; open && one < count; ++one) results[one] = std::max(results[one], 0);
}

}  // namespace riffle::search
