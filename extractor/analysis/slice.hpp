// Which instructions can matter to a card, and to which: one backward closure over data, control and call
// dependences, from the declared cells, the synchronization, the assertions and the gaps. All else is dropped,
// which is how logging and parsing cost no states.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/Analysis/LoopInfo.h>

#include <set>

#include "extractor/analysis/flow.hpp"
#include "extractor/analysis/memory.hpp"

namespace riffle::extractor {

/// Which failures of an assertion are the fault of a value from outside, so that their runs are left out.
struct Precondition {
  using Edge = std::pair<const llvm::BasicBlock*, const llvm::BasicBlock*>;

  bool whole = false;       // all of them
  std::set<Edge> excusing;  // those that come by one of these
  std::set<Edge> passing;   // on these it is true
  bool guessed = false;     // the others depend on what a library computes, which riffle does not know
};

class Slice {
 public:
  using Functions = llvm::SetVector<const llvm::Function*>;

  /// `running` is all that handlers may call or spawn. To `temporal` properties it matters whether loops end.
  Slice(const PointsTo& points_to, const Flow& flow, const Memory& memory, const Functions& running, bool temporal);

  void require(const llvm::Instruction& instruction, model::Criteria criteria);
  void require_result(const llvm::Function& function);
  /// Turns the slice off.
  void keep_everything();
  /// Last of all: keeps each Wider and Assume that comes before something which is kept.
  void keep_approximations();

  /// What depends on the instruction's being executed; 0 if it is dropped.
  model::Criteria of(const llvm::Instruction& instruction) const { return marks_.lookup({Kind::Run, &instruction}); }
  bool needed(const llvm::Value& value) const { return marks_.contains({Kind::Value, &value}); }
  /// Whether it matters which way a block goes.
  bool decides(const llvm::BasicBlock& block) const { return marks_.contains({Kind::Decision, &block}); }
  /// In preconditions.cpp.
  Precondition precondition(const llvm::Instruction& assertion) const;
  /// Whether a value may be computed from a parameter or from the result of a function with no body.
  bool may_be_unknown(const llvm::Value& value) const;
  /// Whether a range is shared and handlers write it.
  bool changes(const Place& place, std::int64_t size) const;
  /// What depends on the reads of a range.
  model::Criteria readers_of(const Place& place, std::int64_t size) const;
  /// An exit of each loop that is not known to end, and is not kept for that reason.
  const std::vector<const llvm::BasicBlock*>& taken_to_end() const { return taken_to_end_; }

 private:
  enum class Kind : unsigned { Run, Value, Reached, Decision, Effects, Result, Unwinding, Range };
  using Node = std::pair<Kind, const void*>;
  using Visit = llvm::function_ref<void(Node)>;

  struct Range {
    Place place;
    std::int64_t size;

    auto operator<=>(const Range&) const = default;
  };
  struct Write {
    const llvm::Instruction* instruction;
    Range range;
  };

  static const Range& range_of(Node node) { return *static_cast<const Range*>(node.second); }
  std::vector<const llvm::Instruction*> writes_to(const Range& range) const;
  void add_roots(const llvm::Function& function);
  bool may_not_end(const llvm::Loop& loop, llvm::ArrayRef<llvm::BasicBlock*> exits) const;
  void add_waiting_loops(const llvm::Function& function);
  void mark(Node node, model::Criteria criteria);
  void pass_arguments(const llvm::CallBase& call, const llvm::Argument& parameter);
  void propagate();
  void dependences(Node node, Visit visit) const;
  void dependences_of_run(const llvm::Instruction& instruction, Visit visit) const;
  void dependences_of_value(const llvm::Value& value, Visit visit) const;
  /// Whether the search backwards from `start`, through the nodes that `enters` admits, meets one that passes `test`.
  bool finds(Node start, llvm::function_ref<bool(Node)> enters, llvm::function_ref<bool(Node)> test) const;
  bool is_shared_input(Node node) const;
  bool is_unknown_input(Node node) const;
  bool computed_from_shared(const llvm::BasicBlock& block) const;

  const PointsTo& points_to_;
  const Flow& flow_;
  const Memory& memory_;
  const Functions& running_;
  bool temporal_;
  std::vector<const llvm::BasicBlock*> taken_to_end_;
  std::map<AbstractObjectId, std::vector<Write>> writes_;
  mutable std::map<Range, std::optional<bool>> ranges_;  // that are read; whether handlers change them
  llvm::DenseMap<Node, model::Criteria> marks_;
  std::vector<Node> open_;
};

/// The address that an instruction of the program writes to, if it does.
const llvm::Value* written_through(const llvm::Instruction& instruction);
/// The argument that a call or a spawn passes for a parameter, if it passes one.
const llvm::Value* argument_for(const llvm::CallBase& call, const llvm::Argument& parameter);

}  // namespace riffle::extractor
