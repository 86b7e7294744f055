#include "extractor/analysis/loops.hpp"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Instructions.h>

#include <algorithm>

namespace riffle::extractor {
namespace {

const llvm::Value* before_step(const llvm::Value* value) {
  const auto* step = llvm::dyn_cast<llvm::Instruction>(value);
  const bool steps = step &&
                     (step->getOpcode() == llvm::Instruction::Add || step->getOpcode() == llvm::Instruction::Sub ||
                      llvm::isa<llvm::GetElementPtrInst>(step)) &&
                     step->getNumOperands() == 2 && llvm::isa<llvm::ConstantInt>(step->getOperand(1));
  return steps ? step->getOperand(0) : nullptr;
}

const llvm::PHINode* counter_in(const llvm::ICmpInst& comparison, const llvm::Loop& loop) {
  for (const llvm::Value* side : comparison.operand_values()) {
    while (const auto* cast = llvm::dyn_cast<llvm::CastInst>(side)) side = cast->getOperand(0);
    const auto* counter = llvm::dyn_cast<llvm::PHINode>(before_step(side) ? before_step(side) : side);
    if (!counter || counter->getParent() != loop.getHeader()) continue;
    const auto stepped = [&](const llvm::BasicBlock* from) {
      return !loop.contains(from) || before_step(counter->getIncomingValueForBlock(from)) == counter;
    };
    if (std::ranges::all_of(counter->blocks(), stepped)) return counter;
  }
  return nullptr;
}

}  // namespace

Loops::Loops(const llvm::Function& function) {
  for (auto component = llvm::scc_begin(&function); !component.isAtEnd(); ++component) {
    if (component.hasCycle()) cyclic_.insert(component->begin(), component->end());
  }
  if (!cyclic_.empty()) info_.analyze(llvm::DominatorTree(const_cast<llvm::Function&>(function)));
}

const llvm::PHINode* Loops::counter_of(const llvm::ICmpInst& comparison) const {
  const llvm::Loop* loop = info_.getLoopFor(comparison.getParent());
  return loop && comparison.getOperand(0)->getType()->isIntegerTy() ? counter_in(comparison, *loop) : nullptr;
}

std::vector<const llvm::PHINode*> Loops::tallies_of(const llvm::ICmpInst& comparison) const {
  const llvm::Loop* loop = info_.getLoopFor(comparison.getParent());
  const llvm::PHINode* counter =
      loop && comparison.getParent() == loop->getHeader() ? counter_in(comparison, *loop) : nullptr;
  std::vector<const llvm::PHINode*> tallies;
  if (!counter) return tallies;
  for (const llvm::PHINode& phi : loop->getHeader()->phis()) {
    const auto rises = [&](const auto& self, const llvm::Value* value, int depth) -> bool {
      const auto* step = llvm::dyn_cast<llvm::Instruction>(value);
      if (value == &phi || !step || depth == 0) return value == &phi;
      if (llvm::isa<llvm::PHINode>(step))
        return std::ranges::all_of(step->operand_values(),
                                   [&](const llvm::Value* one) { return self(self, one, depth - 1); });
      return step->getOpcode() == llvm::Instruction::Add && before_step(step) &&
             !llvm::cast<llvm::ConstantInt>(step->getOperand(1))->isNegative() &&
             self(self, before_step(step), depth - 1);
    };
    const auto tallies_up = [&](const llvm::BasicBlock* from) {
      return !loop->contains(from) || rises(rises, phi.getIncomingValueForBlock(from), 4);
    };
    if (&phi != counter && phi.getType()->getScalarSizeInBits() >= 32 && std::ranges::all_of(phi.blocks(), tallies_up))
      tallies.push_back(&phi);
  }
  return tallies;
}

bool Loops::counts(const llvm::Loop& loop) {
  return std::ranges::any_of(loop.blocks(), [&](const llvm::BasicBlock* block) {
    return std::ranges::any_of(*block, [&](const llvm::Instruction& instruction) {
      const auto* comparison = llvm::dyn_cast<llvm::ICmpInst>(&instruction);
      const auto* branch = llvm::dyn_cast<llvm::BranchInst>(block->getTerminator());
      return comparison && branch && branch->isConditional() && branch->getCondition() == comparison &&
             counter_in(*comparison, loop) && (block == loop.getHeader() || loop.isLoopExiting(block));
    });
  });
}

}  // namespace riffle::extractor
