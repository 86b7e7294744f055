#include "extractor/frontend/scopes.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

namespace riffle::extractor {
namespace {

using llvm::Instruction;

llvm::SmallVector<Instruction*, 2> neighbours(Instruction& instruction, bool forward) {
  if (Instruction* beside = forward ? instruction.getNextNode() : instruction.getPrevNode()) return {beside};
  llvm::SmallVector<Instruction*, 2> all;
  if (forward) {
    for (llvm::BasicBlock* next : llvm::successors(&instruction)) all.push_back(&next->front());
  } else {
    for (llvm::BasicBlock* before : llvm::predecessors(instruction.getParent())) all.push_back(before->getTerminator());
  }
  return all;
}

}  // namespace

// Some code in a scope has its position elsewhere, as a default argument does. So the variable counts as alive wherever
// code of the scope can still follow without a new birth.
void mark_scope(llvm::AllocaInst& local, Instruction& birth, Position begin, Position end) {
  llvm::SetVector<Instruction*> alive;
  for (Instruction& instruction : llvm::instructions(*local.getFunction())) {
    const llvm::DebugLoc& place = instruction.getDebugLoc();
    const Position at = place ? Position{place.getLine(), place.getCol()} : Position{};
    if ((begin <= at && at <= end) || llvm::is_contained(instruction.operand_values(), &local))
      alive.insert(&instruction);
  }
  for (std::size_t index = 0; index < alive.size(); ++index) {
    if (alive[index] == &birth) continue;
    for (Instruction* before : neighbours(*alive[index], false)) alive.insert(before);
  }
  llvm::SetVector<Instruction*> reached;
  llvm::SetVector<Instruction*> exits;
  reached.insert(&birth);
  for (std::size_t index = 0; index < reached.size(); ++index) {
    for (Instruction* next : neighbours(*reached[index], true))
      (alive.contains(next) && next != &birth ? reached : exits).insert(next);
  }
  llvm::IRBuilder<> builder(local.getContext());
  for (Instruction* exit : exits) {
    builder.SetInsertPoint(
        exit->isEHPad() || llvm::isa<llvm::PHINode>(exit) ? &*exit->getParent()->getFirstInsertionPt() : exit);
    if (const llvm::DebugLoc& place = birth.getDebugLoc())
      builder.SetCurrentDebugLocation(
          llvm::DILocation::get(local.getContext(), end.line, end.column, place.getScope()));
    builder.CreateLifetimeEnd(&local);
  }
  builder.SetInsertPoint(&birth);
  builder.CreateLifetimeStart(&local);
}

}  // namespace riffle::extractor
