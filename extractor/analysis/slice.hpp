// The program slice: which instructions can matter to a card, and to which cards. All else is dropped, which is how
// logging and parsing cost no states.
//
// It is the backward closure over a dependence graph (Weiser, "Program Slicing", 1981; Horwitz, Reps and Binkley,
// "Interprocedural Slicing Using Dependence Graphs", 1990). The roots are the accesses to declared cells, the
// synchronization, the failures and the gaps. A read depends on every write that the points-to analysis lets overlap
// it, in any thread and in any order, so the closure holds for every interleaving. Each node carries the *criteria* of
// the roots that lead to it, which is how a gap spoils only some cards.
//
// Dropping a loop supposes that it ends. waiting_loops.cpp keeps those that may not, and the rest are listed.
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

/// On a lock or an unlock that can matter only to failures. See idle_locks.hpp.
inline constexpr const char* kIdleLockMetadata = "riffle.idle-lock";

class Slice {
 public:
  using Functions = llvm::SetVector<const llvm::Function*>;

  using FailureFilter = std::function<bool(const llvm::Instruction&)>;

  /// `running` is all that handlers may call or spawn. To `temporal` properties it matters whether loops end. With a
  /// filter, only the assertions and other failures that pass it are roots.
  Slice(const PointsTo& points_to, const Flow& flow, const Memory& memory, const Functions& running, bool temporal,
        FailureFilter counts = {});

  /// Makes the instruction a root.
  void require(const llvm::Instruction& instruction, model::Criteria criteria);
  /// Makes it a root that the instruction accesses the right memory. What it reads or writes there need not be right.
  void require_access(const llvm::Instruction& instruction, model::Criteria criteria);
  /// Keeps all that a predicate of the spec needs to give its result.
  void require_result(const llvm::Function& function);
  /// Turns the slice off.
  void keep_everything();
  /// Last of all: keeps each Wider and Assume that comes before something which is kept.
  void keep_approximations();
  /// Adds the sleeps and timeouts that a clock in the slice can tell of.
  void keep_sleeps();

  /// What depends on the instruction's being executed; 0 if it is dropped.
  model::Criteria of(const llvm::Instruction& instruction) const { return marks_.lookup({Kind::Run, &instruction}); }
  /// What depends on its access alone.
  model::Criteria of_access(const llvm::Instruction& instruction) const {
    return marks_.lookup({Kind::Access, &instruction});
  }
  /// Whether a failure that is a memory error is a root.
  bool may_fail_on_memory() const { return may_fail_on_memory_; }
  /// Whether a value may be computed from state that threads change.
  bool comes_from_shared(const llvm::Value& value) const;
  /// Whether a branch just above the block tests such a value, or one that such a branch selects.
  bool decided_by_shared(const llvm::BasicBlock& block) const;
  /// Whether the model has the instruction, if it gets to its block.
  bool keeps(const llvm::Instruction& instruction) const;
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

  /// The summarized calls on which something depends, although they are not run, with its criteria.
  std::vector<std::pair<const llvm::CallBase*, model::Criteria>> needed_summaries() const;
  struct Dependents {
    std::vector<const llvm::BasicBlock*> reached;   // whether they run depends on a summarized call
    std::vector<const llvm::BasicBlock*> deciding;  // which way they go does
  };
  /// Those among the blocks. Blocks and branches that this slice keeps are left out.
  Dependents dependents_of_summaries(llvm::ArrayRef<const llvm::BasicBlock*> blocks) const;

 private:
  /// A node of the dependence graph is one of these facts about something.
  enum class Kind : unsigned {
    Run,        // an instruction is executed, with the right operands
    Value,      // an instruction or a parameter has the right value
    Reached,    // a block is entered at the right times
    Decision,   // a block goes the right way
    Effects,    // a function is called whenever it should be
    Result,     // a function returns the right value
    Unwinding,  // a function throws when it should
    Range,      // a range of memory holds the right bytes
    Access,     // an instruction accesses the right memory
    Summary,    // a summarized call is executed, which it will not be
  };
  using Node = std::pair<Kind, const void*>;
  using Visit = llvm::function_ref<void(Node)>;

  using Test = llvm::function_ref<bool(Node)>;
  using Answers = llvm::DenseMap<Node, bool>;

  struct Range {
    Place place;
    std::int64_t size;

    auto operator<=>(const Range&) const = default;
  };
  /// What has been worked out about a range.
  struct Facts {
    std::optional<std::vector<const llvm::Instruction*>> writes;
    std::optional<bool> changes;
  };
  using Ranges = std::map<Range, Facts>;
  struct Write {
    const llvm::Instruction* instruction;
    Range range;
  };

  static const Range& range_of(Node node) { return static_cast<const Ranges::value_type*>(node.second)->first; }
  Node node_of(const Range& range) const { return {Kind::Range, &*ranges_.try_emplace(range).first}; }
  const std::vector<const llvm::Instruction*>& writes_to(Node range) const;
  bool changes(Node range) const;
  bool is_failure_root(const llvm::Instruction& instruction) const;
  model::Criteria criteria_of_accesses(const llvm::Instruction& instruction, bool running) const;
  void add_roots(const llvm::Function& function);
  bool may_not_end(const llvm::Loop& loop, llvm::ArrayRef<llvm::BasicBlock*> exits) const;
  void add_waiting_loops(const llvm::Function& function);
  void mark(Node node, model::Criteria criteria);
  void pass_arguments(const llvm::CallBase& call, const llvm::Argument& parameter);
  void propagate();
  // dependences.cpp
  static Node outside_summaries(Node node);
  llvm::ArrayRef<Node> dependences(Node node) const;
  void find_dependences(Node node, Visit visit) const;
  void dependences_of_run(const llvm::Instruction& instruction, Visit visit) const;
  void dependences_of_decision(const llvm::BasicBlock& block, Visit visit) const;
  void dependences_of_value(const llvm::Value& value, Visit visit) const;
  /// Whether the search backwards from `start`, through the nodes that `enters` admits, meets one that passes `test`.
  bool finds(Node start, Test enters, Test test) const;
  /// The same, for a question that is asked of many nodes. All searches with one `answers` visit each node only once.
  bool finds(Node start, Test enters, Test test, Answers& answers) const;
  bool is_shared_input(Node node) const;
  bool is_unknown_input(Node node) const;
  bool tests(const llvm::BasicBlock& block, Test input, Answers& answers) const;
  bool computed_from_shared(const llvm::BasicBlock& block) const;
  bool computed_from_shared_memory(const llvm::BasicBlock& block) const;

  const PointsTo& points_to_;
  const Flow& flow_;
  const Memory& memory_;
  const Functions& running_;
  bool temporal_;
  bool may_fail_on_memory_ = false;
  FailureFilter counts_;
  std::vector<const llvm::BasicBlock*> taken_to_end_;
  std::map<AbstractObjectId, std::vector<Write>> writes_;
  mutable Ranges ranges_;  // those that are read
  mutable llvm::DenseMap<Node, std::vector<Node>> edges_;
  mutable Answers from_shared_;
  mutable Answers from_shared_memory_;
  mutable Answers selected_by_shared_;
  mutable Answers from_unknown_;
  mutable Answers led_to_by_shared_;
  llvm::DenseMap<Node, model::Criteria> marks_;
  std::vector<Node> open_;
  std::vector<const llvm::CallBase*> needed_summaries_;
};

/// The address that an instruction of the program writes to, if it does.
const llvm::Value* written_through(const llvm::Instruction& instruction);
/// The argument that a call or a spawn passes for a parameter, if it passes one.
const llvm::Value* argument_for(const llvm::CallBase& call, const llvm::Argument& parameter);

}  // namespace riffle::extractor
