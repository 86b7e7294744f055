// Control flow with exceptions made exact: a call branches only if it can throw, and then also where it has
// no landing pad. Paths that end the run, as after a failed assert, are dead ends: what follows the branch
// that avoids one does not depend on it.
#pragma once

#include <llvm/ADT/DenseSet.h>

#include <unordered_map>

#include "extractor/analysis/points_to.hpp"

namespace riffle::extractor {

struct BlockFlow {
  /// The call that ends the block, if it can throw; else the terminator.
  const llvm::Instruction* decider = nullptr;
  std::vector<const llvm::BasicBlock*> successors;
  /// The blocks whose deciders settle whether this one runs.
  std::vector<const llvm::BasicBlock*> controllers;
  /// Where all ways on from here meet again; null if only on leaving the function.
  const llvm::BasicBlock* post_dominator = nullptr;
  int ways = 0;  // on from here, dead ends aside
  bool leaves = false;
  bool unwinds = false;  // by an exception
  bool dead_end = false;
  bool endless = false;  // heads a loop that nothing leaves
};

class Flow {
 public:
  explicit Flow(const PointsTo& points_to);

  /// Null for a block that cannot run.
  const BlockFlow* of(const llvm::BasicBlock& block) const;
  bool runs(const llvm::Instruction& instruction) const { return of(*instruction.getParent()) != nullptr; }
  bool may_be_in_try(const llvm::CallBase& call) const;
  llvm::ArrayRef<const llvm::CallBase*> callers(const llvm::Function& function) const;
  /// All that these call or spawn, themselves included; probes are not calls.
  llvm::SetVector<const llvm::Function*> closure(llvm::ArrayRef<const llvm::Function*> roots) const;

 private:
  void find_guarded();
  bool throws(const llvm::CallBase& call) const;
  std::vector<const llvm::BasicBlock*> trace(const llvm::Function& function);
  void find_control(const std::vector<const llvm::BasicBlock*>& blocks);

  const PointsTo& points_to_;
  llvm::DenseSet<const llvm::Function*> guarded_;  // may run while a `try` of the user's is active
  llvm::DenseSet<const llvm::Function*> throwing_;
  llvm::DenseMap<const llvm::Function*, std::vector<const llvm::CallBase*>> callers_;
  llvm::DenseMap<const llvm::Function*, std::vector<const llvm::CallBase*>> calls_;
  std::unordered_map<const llvm::BasicBlock*, BlockFlow> blocks_;
};

/// The call with which a block ends, if it does.
const llvm::CallBase* final_call(const llvm::BasicBlock& block);

}  // namespace riffle::extractor
