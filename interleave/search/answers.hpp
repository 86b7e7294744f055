// What the properties' predicates have said of packed states.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "interleave/search/leaps.hpp"

namespace riffle::search {

class Answers {
 public:
  using Said = DecisionTrees::Branch;
  static constexpr Said kUnknown = 0;
  static constexpr Said kNo = 1;
  static constexpr Said kYes = 2;

  /// A predicate gets a diagram after `whole_answers`.
  Answers(Layout& layout, DecisionTrees& trees, std::size_t whole_answers = SIZE_MAX)
      : layout_(layout), trees_(trees), whole_answers_(whole_answers), memos_(spec::kMaxProperties) {}

  std::size_t size() const { return size_; }
  Said find(int property, const Word* state) const;
  template <class Width>
  void find_each(int property, const Word* states, std::size_t count, Width words, Leaps& leaps, Said* said) const {
    const Memo& memo = memos_[property];
    if (memo.diagram) {
      leaps.find_each(*memo.diagram, states, count, words, said);
    } else if (trees_.find_each(memo.tree, states, count, words, said)) {
      return;
    }
    for (std::size_t one = 0; one < count; ++one) {
      if (said[one] == kUnknown) said[one] = find_whole(memo, states + one * words);
    }
  }

  /// Where the next answer should go, once the predicate has been asked about many states. Otherwise null.
  Diagram* diagram(int property);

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
    std::size_t size = 0;  // of those two
    std::optional<Diagram> diagram;
  };

  Said find_whole(const Memo& memo, const Word* state) const;
  static std::string key(const Memo& memo, const Word* state);
  void set_mask(Memo& memo);

  Layout& layout_;
  DecisionTrees& trees_;
  std::size_t whole_answers_;
  std::vector<Memo> memos_;
  std::size_t size_ = 0;
};

}  // namespace riffle::search
