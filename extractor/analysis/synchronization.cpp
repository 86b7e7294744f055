#include "extractor/analysis/synchronization.hpp"

#include <llvm/IR/InstIterator.h>

#include <algorithm>

#include "extractor/analysis/hazards.hpp"

namespace riffle::extractor {
namespace {

using llvm::AtomicOrdering;
using llvm::Instruction;

struct AtomicAccess {
  const Instruction* instruction;
  Access access;
};

bool has_order(const Instruction& instruction, bool (*test)(AtomicOrdering)) {
  if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction)) return test(load->getOrdering());
  if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction)) return test(store->getOrdering());
  if (const auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction)) return test(update->getOrdering());
  const auto& exchange = llvm::cast<llvm::AtomicCmpXchgInst>(instruction);
  return test(exchange.getSuccessOrdering()) || test(exchange.getFailureOrdering());
}

bool is_weak(AtomicOrdering order) { return order != AtomicOrdering::SequentiallyConsistent; }

}  // namespace

void require_synchronization(const Flow& flow, const Memory& memory, const Slice::Functions& running, Slice& slice) {
  std::map<AbstractObjectId, std::vector<AtomicAccess>> by_object;
  bool has_fence = false;
  bool has_weak_order = false;
  for (const llvm::Function* function : running) {
    for (const Instruction& instruction : llvm::instructions(*function)) {
      if (!instruction.isAtomic() || !flow.runs(instruction) || is_summarized(*function)) continue;
      has_fence = has_fence || llvm::isa<llvm::FenceInst>(instruction);
      for (const Access& access : memory.accesses(instruction)) {
        if (!memory.shared(access.place.object)) continue;
        by_object[access.place.object].push_back({&instruction, access});
        has_weak_order = has_weak_order || (slice.of(instruction) != 0 && has_order(instruction, is_weak));
      }
    }
  }
  if (!has_weak_order) return;
  const auto may_order = [&](const Instruction& one) {
    return has_fence || has_order(one, llvm::isStrongerThanMonotonic);
  };
  // Where no value is needed, each load can take the oldest one. Only a read-modify-write must take another thread's.
  const auto passes_order_on = [&](const Instruction& one) {
    return slice.of(one) != 0 || (llvm::isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(one) && may_order(one));
  };
  std::vector<const Instruction*> needed;
  for (const auto& [object, accesses] : by_object) {
    for (const auto& [instruction, access] : accesses) {
      const auto overlaps = [&](const AtomicAccess& other) {
        return overlap(access.place.offsets, access.size, other.access.place.offsets, other.access.size);
      };
      const auto is_linked = [&](const AtomicAccess& other) {
        return other.access.writes && passes_order_on(*other.instruction) && overlaps(other);
      };
      // The total order of seq_cst can keep a load from taking an old value.
      const auto is_ordered_with = [&](const AtomicAccess& other) {
        return other.access.writes != access.writes && !has_order(*other.instruction, is_weak) &&
               !has_order(*instruction, is_weak) && overlaps(other);
      };
      if (slice.of(*instruction) == 0 && !is_in_models(*instruction) && (access.writes || may_order(*instruction)) &&
          (std::ranges::any_of(accesses, is_linked) || std::ranges::any_of(accesses, is_ordered_with)))
        needed.push_back(instruction);
    }
  }
  for (const Instruction* instruction : needed) {
    // What a compare-exchange does depends on its values.
    llvm::isa<llvm::AtomicCmpXchgInst>(instruction) ? slice.require(*instruction, model::kKept)
                                                    : slice.require_access(*instruction, model::kKept);
  }
}

}  // namespace riffle::extractor
