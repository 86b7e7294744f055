#include "interleave/search/diagram.hpp"

namespace riffle::search {
namespace {

constexpr std::size_t kMaxWords = 4'000'000;

}  // namespace

Diagram::Branch Diagram::find(const Word* state) const {
  Branch at = root_;
  for (std::size_t left = longest_path(); at < 0 && left != 0; --left) at = trees_.child(at, state);
  return std::max(at, 0);
}

bool Diagram::is_full() const { return words_ > kMaxWords; }

Diagram::Branch Diagram::Builder::next() const {
  return last_ == 0 ? diagram_.root_ : diagram_.trees_.child(last_, state_);
}

void Diagram::Builder::link(Branch to) {
  if (last_ == 0) {
    diagram_.root_ = to;
  } else {
    diagram_.trees_.set_child(last_, state_, to);
  }
}

void Diagram::Builder::begin_stage(const machine::LazySituation& situation) {
  read_ = {};
  if (next() != 0) return;
  situation_ = diagram_.situations_.intern(situation());
  if (*situation_ < diagram_.first_nodes_.size()) return;
  diagram_.first_nodes_.push_back(0);
  diagram_.words_ += diagram_.situations_[*situation_].size();
}

semantics::Content Diagram::Builder::get(semantics::SlotId slot) {
  if (read_.add(slot)) {
    Branch node = next();
    if (node == 0) {
      Branch& shared = situation_ ? diagram_.first_nodes_[*situation_] : node;
      if (shared == 0) shared = diagram_.trees_.add_node(slot);
      link(node = shared);
    }
    diagram_.trees_.expect_node(node, slot);
    last_ = node;
    situation_.reset();
  }
  return diagram_.layout_.content(slot, state_);
}

}  // namespace riffle::search
