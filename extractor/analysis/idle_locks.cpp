#include "extractor/analysis/idle_locks.hpp"

#include <llvm/IR/InstIterator.h>

#include <algorithm>

namespace riffle::extractor {

using llvm::Instruction;

namespace {

bool has_opcode(const Instruction& instruction, model::Opcode opcode) {
  return primitive_of(instruction) && primitive_of(instruction)->opcode == opcode;
}

bool synchronizes(const Instruction& instruction) {
  return is(instruction, Intrinsic::Sync) || is(instruction, Intrinsic::Await) || is(instruction, Intrinsic::Park) ||
         is(instruction, Intrinsic::Spawn);
}

void set_idle(const Instruction& instruction, bool idle) {
  const_cast<Instruction&>(instruction)
      .setMetadata(kIdleLockMetadata, idle ? llvm::MDNode::get(instruction.getContext(), {}) : nullptr);
}

}  // namespace

IdleLocks::IdleLocks(const PointsTo& points_to, const Flow& flow) : points_to_(points_to), flow_(flow) {
  std::vector<const Instruction*> operations;
  for (const llvm::Function* function : points_to.functions()) {
    for (const Instruction& instruction : llvm::instructions(*function)) {
      if (!synchronizes(instruction) || !flow.runs(instruction)) continue;
      operations.push_back(&instruction);
      synchronizing_.insert(function);
    }
  }
  for (std::size_t index = 0; index < synchronizing_.size(); ++index) {
    for (const llvm::CallBase* call : flow.callers(*synchronizing_[index])) synchronizing_.insert(call->getFunction());
  }
  for (const Instruction* operation : operations) {
    std::optional<Section> section =
        has_opcode(*operation, model::Opcode::Lock) ? section_from(*operation) : std::nullopt;
    if (!section) continue;
    for (const Instruction* end : section->ends) set_idle(*end, true);
    sections_.push_back(*std::move(section));
  }
  for (const Instruction* operation : operations) {
    if (!operation->hasMetadata(kIdleLockMetadata)) note_busy(*operation);
  }
}

std::optional<IdleLocks::Section> IdleLocks::section_from(const Instruction& lock) const {
  Section section{{&lock}, {}};
  llvm::SetVector<const Instruction*> starts;
  starts.insert(lock.getNextNode());
  llvm::DenseSet<const llvm::BasicBlock*> left_locked;
  for (std::size_t index = 0; index < starts.size(); ++index) {
    const Instruction* next = starts[index];
    for (; next && !synchronizes(*next); next = next->getNextNode()) {
      const auto* call = llvm::dyn_cast<llvm::CallBase>(next);
      const auto blocks = [&](const llvm::Function* callee) { return synchronizing_.contains(callee); };
      if (call && std::ranges::any_of(points_to_.callees(*call), blocks)) return std::nullopt;
      section.inside.push_back(next);
    }
    if (next) {
      const bool matches = has_opcode(*next, model::Opcode::Unlock) && next->getOperand(0) == lock.getOperand(0) &&
                           next->getOperand(1) == lock.getOperand(1);
      if (!matches) return std::nullopt;
      section.ends.push_back(next);
      continue;
    }
    const BlockFlow& flow = *flow_.of(*starts[index]->getParent());
    if (flow.leaves) return std::nullopt;
    left_locked.insert(starts[index]->getParent());
    for (const llvm::BasicBlock* successor : flow.successors) starts.insert(&successor->front());
  }
  // No other way may lead into the section, or an unlock could be reached without the lock.
  for (const Instruction* start : llvm::drop_begin(starts)) {
    for (const llvm::BasicBlock* from : llvm::predecessors(start->getParent())) {
      const bool enters = flow_.of(*from) && llvm::is_contained(flow_.of(*from)->successors, start->getParent());
      if (enters && !left_locked.contains(from)) return std::nullopt;
    }
  }
  return section;
}

void IdleLocks::note_busy(const Instruction& operation) {
  for (const llvm::Value* argument : llvm::cast<llvm::CallBase>(operation).args()) {
    for (const Place& place : points_to_.places(*argument)) busy_.insert(place);
  }
}

// A mutex from outside could be any.
bool IdleLocks::is_busy(const llvm::Value& mutex) const {
  return std::ranges::any_of(points_to_.places(mutex), [&](const Place& place) {
    return place.object == PointsTo::kForeign || std::ranges::any_of(busy_, [&](const Place& other) {
             return other.object == place.object && overlap(place.offsets, 1, other.offsets, 1);
           });
  });
}

void IdleLocks::settle(Slice& slice, const Slice::Functions& running) {
  const auto kept = [&](const Instruction* instruction) { return slice.of(*instruction) != 0; };
  const auto keep_if_needed = [&](const Section& section) {
    const Instruction& lock = *section.ends.front();
    if (!is_busy(*lock.getOperand(0)) && !llvm::any_of(section.inside, kept) && !llvm::any_of(section.ends, kept))
      return false;
    note_busy(lock);
    for (const Instruction* end : section.ends) {
      set_idle(*end, false);
      if (running.contains(lock.getFunction())) slice.require(*end, model::kScheduling);
    }
    return true;
  };
  while (std::erase_if(sections_, keep_if_needed) != 0) {
  }
}

std::vector<const Instruction*> IdleLocks::around(llvm::function_ref<bool(const Instruction*)> test) const {
  std::vector<const Instruction*> ends;
  for (const Section& section : sections_) {
    if (llvm::all_of(section.inside, test) && llvm::all_of(section.ends, test)) llvm::append_range(ends, section.ends);
  }
  return ends;
}

void IdleLocks::unmark_all() {
  for (const Section& section : std::exchange(sections_, {})) {
    for (const Instruction* end : section.ends) set_idle(*end, false);
  }
}

}  // namespace riffle::extractor
