#include "extractor/analysis/locksets.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Support/KnownBits.h>

#include <algorithm>

#include "extractor/analysis/loops.hpp"

namespace riffle::extractor {

using llvm::BasicBlock;
using llvm::CallBase;
using llvm::Instruction;
using model::Opcode;

namespace {

bool has_opcode(const llvm::Value& value, Opcode opcode) {
  return primitive_of(value) && primitive_of(value)->opcode == opcode;
}

std::pair<const llvm::Value*, std::int64_t> base_and_offset(const llvm::Value& pointer,
                                                            const llvm::DataLayout& layout) {
  llvm::APInt offset(64, 0);
  const llvm::Value* base = pointer.stripAndAccumulateConstantOffsets(layout, offset, /*AllowNonInbounds=*/true);
  return {base, offset.getSExtValue()};
}

llvm::ArrayRef<llvm::Function*> called_by(const Instruction& instruction, const PointsTo& points_to) {
  const auto* call = llvm::dyn_cast<CallBase>(&instruction);
  return call && !primitive_of(*call) ? points_to.callees(*call) : llvm::ArrayRef<llvm::Function*>();
}

}  // namespace

bool exclude(llvm::ArrayRef<Guard> first, llvm::ArrayRef<Guard> second) {
  const auto excludes = [](const Guard& a, const Guard& b) { return a.place == b.place && !(a.shared && b.shared); };
  return std::ranges::find_first_of(first, second, excludes) != first.end();
}

Locksets::Locksets(const PointsTo& points_to, const Flow& flow, llvm::ArrayRef<const llvm::Function*> roots)
    : points_to_(points_to), flow_(flow) {
  for (const llvm::Function* function : points_to.functions()) summaries_[function];
  find_unlocks();
  for (const llvm::Function* root : roots) enter(*root, {});
  while (!open_.empty()) analyse(*open_.pop_back_val());
}

void Locksets::find_unlocks() {
  llvm::SetVector<const llvm::Function*> open;
  for (const llvm::Function* function : points_to_.functions()) {
    for (const Instruction& instruction : llvm::instructions(*function)) {
      if (!has_opcode(instruction, Opcode::Unlock)) continue;
      for (const Place& place : points_to_.places(*instruction.getOperand(0)))
        summaries_[function].unlocks.insert(place);
      open.insert(function);
    }
  }
  while (!open.empty()) {
    const llvm::Function* function = open.pop_back_val();
    const std::set<Place> unlocks = summaries_[function].unlocks;
    for (const CallBase* call : flow_.callers(*function)) {
      std::set<Place>& outer = summaries_[call->getFunction()].unlocks;
      if (primitive_of(*call) || std::ranges::includes(outer, unlocks)) continue;
      outer.insert(unlocks.begin(), unlocks.end());
      open.insert(call->getFunction());
    }
  }
}

bool Locksets::meet(std::optional<Set>& known, const Set& more) {
  if (known) return std::erase_if(*known, [&](const Held& held) { return !more.contains(held); }) != 0;
  known = more;
  return true;
}

bool Locksets::runs_once(const Instruction& instruction) const {
  if (const auto [known, added] = once_.try_emplace(&instruction, false); !added) return known->second;
  const llvm::Function& function = *instruction.getFunction();
  const llvm::ArrayRef<const CallBase*> callers = flow_.callers(function);
  const bool once = !Loops(function).in_loop(*instruction.getParent()) &&
                    (function.hasFnAttribute(kRunsOnce) || (callers.size() == 1 && runs_once(*callers[0])));
  return once_[&instruction] = once;
}

Locksets::Held Locksets::identify(const llvm::Value& mutex, bool shared) const {
  std::vector<Place> places = points_to_.places(mutex);
  // To lock memory that the model does not hold is a gap.
  std::erase_if(places, [](const Place& place) { return place.object == PointsTo::kForeign; });
  const llvm::Value* origin =
      places.size() == 1 && places[0].offsets.stride == 0 ? points_to_.origin(places[0].object) : nullptr;
  const auto* global = llvm::dyn_cast_or_null<llvm::GlobalVariable>(origin);
  const auto* made = llvm::dyn_cast_or_null<Instruction>(origin);
  const bool certain = global ? !global->isThreadLocal() : made && runs_once(*made);
  return certain ? Held{nullptr, places[0], shared} : Held{&mutex, {}, shared};
}

void Locksets::release(Set& held, const std::set<Place>& places) const {
  const auto unlocked = [&](const Place& mutex) {
    return std::ranges::any_of(places, [&](const Place& place) {
      return place.object == mutex.object && overlap(place.offsets, 1, mutex.offsets, 1);
    });
  };
  std::erase_if(held, [&](const Held& one) {
    return one.mutex ? std::ranges::any_of(points_to_.places(*one.mutex), unlocked) : unlocked(one.place);
  });
}

bool Locksets::step(const Instruction& instruction, Set& held) const {
  if (has_opcode(instruction, Opcode::Lock)) {
    // The second bit is set for a shared lock and for a strand, and the first tells those apart.
    const llvm::KnownBits mode = llvm::computeKnownBits(instruction.getOperand(1), instruction.getDataLayout());
    if (mode.Zero[1] || mode.Zero[0]) held.insert(identify(*instruction.getOperand(0), !mode.Zero[1]));
  } else if (has_opcode(instruction, Opcode::Unlock)) {
    const std::vector<Place> places = points_to_.places(*instruction.getOperand(0));
    release(held, {places.begin(), places.end()});
  } else if (has_opcode(instruction, Opcode::Split)) {
    held.clear();
  }
  const llvm::ArrayRef<llvm::Function*> callees = called_by(instruction, points_to_);
  if (callees.empty()) return true;
  std::optional<Set> after;
  if (points_to_.calls_outside(llvm::cast<CallBase>(instruction))) after = held;
  for (const llvm::Function* callee : callees) {
    const Summary& summary = summaries_.at(callee);
    if (!summary.exit) continue;
    Set left = held;
    release(left, summary.unlocks);
    left.insert(summary.exit->begin(), summary.exit->end());
    meet(after, left);
  }
  if (after) held = *after;
  return after.has_value();
}

// A thread that has found that it holds a mutex does.
Locksets::Set Locksets::along(const BasicBlock& from, const BasicBlock& to, Set held) const {
  const auto* branch = llvm::dyn_cast<llvm::BranchInst>(from.getTerminator());
  const auto* test =
      branch && branch->isConditional() ? llvm::dyn_cast<llvm::ICmpInst>(branch->getCondition()) : nullptr;
  if (test && test->getPredicate() == llvm::CmpInst::ICMP_NE && has_opcode(*test->getOperand(0), Opcode::Holds) &&
      branch->getSuccessor(1) != &to) {
    const llvm::Value& mutex = *llvm::cast<CallBase>(test->getOperand(0))->getArgOperand(0);
    held.insert(identify(mutex, true));
  }
  return held;
}

void Locksets::enter(const llvm::Function& function, const Set& held) {
  Set certain;
  std::ranges::copy_if(held, std::inserter(certain, certain.end()), [](const Held& one) { return !one.mutex; });
  if (meet(summaries_[&function].entry, certain)) open_.insert(&function);
}

void Locksets::analyse(const llvm::Function& function) {
  if (function.isDeclaration()) return;
  llvm::SetVector<const BasicBlock*> open;
  meet(entering_[&function.getEntryBlock()], *summaries_[&function].entry);
  for (const BasicBlock& block : llvm::reverse(function)) open.insert(&block);
  while (!open.empty()) {
    const BasicBlock& block = *open.pop_back_val();
    if (!entering_[&block] || !flow_.of(block)) continue;
    Set held = *entering_[&block];
    Set unwinding = held;
    const bool completes = llvm::all_of(block, [&](const Instruction& instruction) {
      const auto* call = llvm::dyn_cast<CallBase>(&instruction);
      if (call) unwinding = held;
      for (const llvm::Function* callee : call ? points_to_.callees(*call) : llvm::ArrayRef<llvm::Function*>()) {
        if (!is(*call, Intrinsic::Probe)) enter(*callee, primitive_of(*call) ? Set() : held);
        release(unwinding, summaries_[callee].unlocks);
      }
      return step(instruction, held);
    });
    for (const BasicBlock* next : flow_.of(block)->successors) {
      if ((completes || next->isLandingPad()) &&
          meet(entering_[next], next->isLandingPad() ? unwinding : along(block, *next, held)))
        open.insert(next);
    }
    std::erase_if(held, [](const Held& one) { return one.mutex != nullptr; });
    if (!completes || !llvm::isa<llvm::ReturnInst>(block.getTerminator()) || !meet(summaries_[&function].exit, held))
      continue;
    for (const CallBase* call : flow_.callers(function)) {
      if (summaries_[call->getFunction()].entry) open_.insert(call->getFunction());
    }
  }
}

std::vector<Guard> Locksets::guards(const Instruction& instruction, const llvm::Value& pointer,
                                    const Place& place) const {
  Set held = entering_.lookup(instruction.getParent()).value_or(Set());
  for (const Instruction& earlier : llvm::make_range(instruction.getParent()->begin(), instruction.getIterator())) {
    if (llvm::isa<CallBase>(earlier)) step(earlier, held);
  }
  std::vector<Guard> guards;
  const auto [base, offset] = base_and_offset(pointer, instruction.getDataLayout());
  for (const Held& one : held) {
    if (!one.mutex) {
      guards.push_back({one.place, one.shared});
    } else if (const auto [owner, within] = base_and_offset(*one.mutex, instruction.getDataLayout());
               owner == base && place.offsets.stride == 0) {
      guards.push_back({place.moved(within - offset), one.shared});
    }
  }
  return guards;
}

}  // namespace riffle::extractor
