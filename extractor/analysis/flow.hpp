// The call graph, and each function's control flow and control dependences.
//
// A block is *control dependent* on a branch if one way of the branch always leads to it and another may not (Ferrante,
// Ottenstein and Warren, "The Program Dependence Graph and Its Use in Optimization", 1987). That follows from the
// post-dominators, which are not LLVM's own because the graph is not LLVM's. It differs in three ways:
//
// - A call is a branch exactly if a callee can throw, also where it has no landing pad and so leaves the function.
// - A block from which no path leaves the function, as after a failed assert, is a *dead end*. The run stops there, so
//   the code that follows an assert does not depend on the assert's condition.
// - A loop with no way out is given an edge to the exit, so that its blocks have post-dominators too.
#pragma once

#include <llvm/ADT/DenseSet.h>

#include <unordered_map>

#include "extractor/analysis/points_to.hpp"

namespace riffle::extractor {

struct BlockFlow {
  /// The call that ends the block, if it can throw; else the terminator.
  const llvm::Instruction* decider = nullptr;
  std::vector<const llvm::BasicBlock*> successors;
  /// The blocks on whose deciders this one is control dependent. For a dead end, its predecessors.
  std::vector<const llvm::BasicBlock*> controllers;
  /// The immediate one: where all ways on from here meet again. Null if that is the function's exit.
  const llvm::BasicBlock* post_dominator = nullptr;
  int ways = 0;          // how many ways lead on from here, dead ends aside
  bool leaves = false;   // it may leave the function
  bool unwinds = false;  // it may do so by an exception
  bool dead_end = false;
  bool endless = false;  // heads a loop that nothing leaves
};

class Flow {
 public:
  /// With `DecideNothing`, landing pads still run, but no block is control dependent on whether a call throws.
  enum class Exceptions : std::uint8_t { Decide, DecideNothing };

  explicit Flow(const PointsTo& points_to, Exceptions exceptions = Exceptions::Decide);

  bool exceptions_decide() const { return exceptions_ == Exceptions::Decide; }

  /// Null for a block that cannot run.
  const BlockFlow* of(const llvm::BasicBlock& block) const;
  bool runs(const llvm::Instruction& instruction) const { return of(*instruction.getParent()) != nullptr; }
  bool may_be_in_try(const llvm::CallBase& call) const;
  llvm::ArrayRef<const llvm::CallBase*> callers(const llvm::Function& function) const;
  /// The calls, spawns and probes in the function that can run and have a callee.
  llvm::ArrayRef<const llvm::CallBase*> calls(const llvm::Function& function) const;
  /// All that these call or spawn, themselves included; probes are not calls.
  llvm::SetVector<const llvm::Function*> closure(llvm::ArrayRef<const llvm::Function*> roots) const;

 private:
  void find_guarded();
  bool throws(const llvm::CallBase& call) const;
  std::vector<const llvm::BasicBlock*> trace(const llvm::Function& function);
  void find_control(const std::vector<const llvm::BasicBlock*>& blocks);

  const PointsTo& points_to_;
  Exceptions exceptions_;
  llvm::DenseSet<const llvm::Function*> guarded_;  // may run while a `try` of the user's is active
  llvm::DenseSet<const llvm::Function*> throwing_;
  llvm::DenseMap<const llvm::Function*, std::vector<const llvm::CallBase*>> callers_;
  llvm::DenseMap<const llvm::Function*, std::vector<const llvm::CallBase*>> calls_;
  std::unordered_map<const llvm::BasicBlock*, BlockFlow> blocks_;
};

/// See summaries.hpp.
bool is_summarized(const llvm::CallBase& call);
/// Whether only summarized calls lead to it.
bool is_summarized(const llvm::Function& function);

/// The call with which a block ends, if it does.
const llvm::CallBase* final_call(const llvm::BasicBlock& block);

}  // namespace riffle::extractor
