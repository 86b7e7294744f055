// What the properties' predicates have said of packed states.
#pragma once

#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

#include "interleave/search/decision_trees.hpp"

namespace riffle::search {

class Answers {
 public:
  using Said = DecisionTrees::Branch;
  static constexpr Said kUnknown = 0;
  static constexpr Said kNo = 1;
  static constexpr Said kYes = 2;

  Answers(Layout& layout, DecisionTrees& trees) : layout_(layout), trees_(trees), memos_(spec::kMaxProperties) {}

  std::size_t size() const { return size_; }
  Said find(int property, const Word* state) const;
  template <class Width>
  void find_each(int property, const Word* states, std::size_t count, Width words, Said* said) const {
    if (memos_[property].slots.empty()) {
      trees_.find_each(memos_[property].tree, states, count, words, said);
      return;
    }
    for (std::size_t one = 0; one < count; ++one) said[one] = find(property, states + one * words);
  }

  void remember(int property, std::span<const semantics::SlotId> read, const Word* state, Said said);
  /// After the layout has changed.
  void repack(const std::function<void(const Word* from, Word* to)>& convert);

 private:
  /// A tree, until the predicate turns out to read many slots. Then a table, by the bits of all that it has read.
  struct Memo {
    Said tree = kUnknown;
    std::vector<semantics::SlotId> slots;
    std::vector<bool> has_slot;
    std::vector<Word> mask;
    std::unordered_map<std::string, Said> table;
  };

  static std::string key(const Memo& memo, const Word* state);
  void set_mask(Memo& memo);

  Layout& layout_;
  DecisionTrees& trees_;
  std::vector<Memo> memos_;
  std::size_t size_ = 0;
};

}  // namespace riffle::search
