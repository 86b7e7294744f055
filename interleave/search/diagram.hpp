// A decision diagram for one predicate. It is a decision tree whose paths join wherever the predicate is in the same
// situation, as a loop over many cells is at the start of each round. So it answers for states that it has never seen,
// and stays small where a tree would need a path for each state.
#pragma once

#include <vector>

#include "interleave/search/decision_trees.hpp"
#include "interleave/search/packed_view.hpp"
#include "interleave/semantics/cells.hpp"

namespace riffle::search {

class Diagram {
 public:
  using Branch = DecisionTrees::Branch;

  /// Adds the path of one state, as that is read. It may be left unfinished.
  class Builder final : public semantics::StagedReader {
   public:
    Builder(Diagram& diagram, const Word* state) : diagram_(diagram), state_(state) {}

    semantics::Content get(semantics::SlotId slot) override;
    void begin_stage(const machine::LazySituation& situation) override;
    void finish(Branch result) { link(result); }

   private:
    Branch next() const;
    void link(Branch to);

    Diagram& diagram_;
    const Word* state_;
    Branch last_ = 0;                         // the node that it has passed last, if any
    std::optional<std::uint32_t> situation_;  // of a stage that has read nothing, and to which no branch leads yet
    SlotList read_;                           // in this stage
  };

  explicit Diagram(Layout& layout) : layout_(layout), trees_(layout) {}

  /// 0 if not known.
  Branch find(const Word* state) const;
  Branch root() const { return root_; }
  const DecisionTrees& trees() const { return trees_; }
  const Layout& layout() const { return layout_; }
  /// A longer walk goes round a cycle, which joined paths make for a state that the predicate never returns for.
  std::size_t longest_path() const { return trees_.nodes(); }
  /// Whether its paths join too seldom for it to be worth more of them.
  bool is_full() const;
  /// After the layout has changed.
  void refresh() { trees_.refresh(); }

 private:
  Layout& layout_;
  DecisionTrees trees_;
  Branch root_ = 0;
  model::Interner<machine::Situation> situations_;
  std::vector<Branch> first_nodes_;  // for each situation
  std::size_t words_ = 0;            // in all situations
};

}  // namespace riffle::search
