#include "extractor/analysis/null_pointers.hpp"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <algorithm>

#include "extractor/analysis/slice.hpp"
#include "extractor/prepare/lifetimes.hpp"

namespace riffle::extractor {

using llvm::Instruction;
using llvm::Value;

namespace {

constexpr std::size_t kMaxSearchedForSources = 256;

/// Whether a later store replaces this one before anything can read it, as in the constructor of a unique_ptr.
bool is_overwritten(const Instruction& write) {
  const auto* store = llvm::dyn_cast<llvm::StoreInst>(&write);
  for (const Instruction* next = write.getNextNode(); store && next; next = next->getNextNode()) {
    const auto* later = llvm::dyn_cast<llvm::StoreInst>(next);
    if (!later && next->mayReadFromMemory() && !primitive_of(*next)) return false;
    if (later && later->getValueOperand()->getType() == store->getValueOperand()->getType() &&
        later->getPointerOperand()->stripPointerCasts() == store->getPointerOperand()->stripPointerCasts())
      return true;
  }
  return false;
}

bool passes_pointer_on(const Primitive& primitive) {
  return llvm::is_contained(
      {Intrinsic::Via, Intrinsic::Held, Intrinsic::NotHeld, Intrinsic::Lend, Intrinsic::Relend, Intrinsic::Redeem},
      primitive.kind);
}

}  // namespace

NullPointers::NullPointers(const PointsTo& points_to, const Flow& flow, const Memory& memory)
    : points_to_(points_to), flow_(flow), memory_(memory) {
  for (const llvm::Function* function : points_to.functions()) {
    for (const Instruction& instruction : llvm::instructions(*function)) {
      if (!flow.runs(instruction) || is_overwritten(instruction)) continue;
      for (const Access& access : memory.accesses(instruction)) {
        if (access.writes) writes_[access.place.object].push_back({&instruction, access});
      }
    }
  }
}

bool NullPointers::starts_null(const Node& range) const {
  const Value* origin = points_to_.origin(range.place.object);
  if (const auto* global = llvm::dyn_cast_or_null<llvm::GlobalVariable>(origin)) {
    if (!global->hasInitializer() || global->isConstant()) return false;
    if (range.place.offsets.stride != 0) return true;
    const llvm::Constant* first = llvm::ConstantFoldLoadFromConst(
        const_cast<llvm::Constant*>(global->getInitializer()), llvm::PointerType::getUnqual(global->getContext()),
        llvm::APInt(64, range.place.offsets.offset), global->getParent()->getDataLayout());
    return !first || first->isNullValue();
  }
  const auto* made = llvm::dyn_cast_or_null<Instruction>(origin);
  if (!made || made->hasMetadata(kZeroedMetadata)) return made != nullptr;
  const auto writes = writes_.find(range.place.object);
  return writes == writes_.end() || std::ranges::none_of(writes->second, [&](const Write& write) {
           return overlap(range.place.offsets, range.size, write.access.place.offsets, write.access.size);
         });
}

void NullPointers::add_written(const Write& write, const Node& range, std::vector<Node>& found) const {
  const Instruction& instruction = *write.instruction;
  if (llvm::isa<llvm::StoreInst>(instruction)) found.push_back({instruction.getOperand(0)});
  if (llvm::isa<llvm::AtomicRMWInst, llvm::MemSetInst>(instruction)) found.push_back({instruction.getOperand(1)});
  if (llvm::isa<llvm::AtomicCmpXchgInst>(instruction)) found.push_back({instruction.getOperand(2)});
  if (!llvm::isa<llvm::MemTransferInst>(instruction)) return;
  const model::Offsets& target = write.access.place.offsets;
  const bool exact = target.stride == 0 && range.place.offsets.stride == 0 && size_of_access(instruction) != 0;
  for (const Access& source : memory_.accesses(instruction)) {
    if (!source.reads) continue;
    found.push_back(exact ? Node{nullptr, source.place.moved(range.place.offsets.offset - target.offset), range.size}
                          : Node{nullptr, source.place, source.size});
  }
}

std::vector<NullPointers::Node> NullPointers::inputs_of_value(const Value& value) const {
  std::vector<Node> found;
  if (const auto* parameter = llvm::dyn_cast<llvm::Argument>(&value)) {
    for (const llvm::CallBase* call : flow_.callers(*parameter->getParent())) {
      if (const Value* argument = argument_for(*call, *parameter)) found.push_back({argument});
    }
  }
  const auto* instruction = llvm::dyn_cast<Instruction>(&value);
  if (!instruction) return found;
  if (llvm::isa<llvm::LoadInst, llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(value)) {
    for (const Access& access : memory_.accesses(*instruction)) {
      // The address of a pre-existing object is no state of the program's.
      const auto* global = llvm::dyn_cast_or_null<llvm::GlobalVariable>(points_to_.origin(access.place.object));
      if (!global || !global->hasMetadata(kObjectSlotMetadata)) found.push_back({nullptr, access.place, access.size});
    }
  } else if (const Primitive* primitive = primitive_of(value)) {
    if (passes_pointer_on(*primitive)) found.push_back({instruction->getOperand(0)});
  } else if (const auto* call = llvm::dyn_cast<llvm::CallBase>(&value)) {
    for (const llvm::Function* callee : points_to_.callees(*call)) {
      for (const llvm::BasicBlock& block : *callee) {
        const auto* end = llvm::dyn_cast<llvm::ReturnInst>(block.getTerminator());
        if (end && end->getReturnValue()) found.push_back({end->getReturnValue()});
      }
    }
  } else if (llvm::isa<llvm::PHINode, llvm::SelectInst, llvm::InsertValueInst>(value)) {
    for (const Value* operand : instruction->operand_values()) {
      if (carries_pointers(operand->getType())) found.push_back({operand});
    }
  } else if (!llvm::isa<llvm::AllocaInst, llvm::LandingPadInst>(value)) {
    // An address, a cast or a part of something.
    found.push_back({instruction->getOperand(0)});
  }
  return found;
}

std::vector<NullPointers::Node> NullPointers::inputs(const Node& node) const {
  if (node.value) return inputs_of_value(*node.value);
  std::vector<Node> found;
  const auto writes = writes_.find(node.place.object);
  if (writes == writes_.end()) return found;
  for (const Write& write : writes->second) {
    if (overlap(node.place.offsets, node.size, write.access.place.offsets, write.access.size))
      add_written(write, node, found);
  }
  return found;
}

bool NullPointers::is_chosen_by_shared(const Node& node, BlockTest decided_by_shared) const {
  std::set<const llvm::BasicBlock*> ways;
  if (const auto* phi = llvm::dyn_cast_or_null<llvm::PHINode>(node.value))
    ways.insert(phi->block_begin(), phi->block_end());
  if (const auto writes = node.value ? writes_.end() : writes_.find(node.place.object); writes != writes_.end()) {
    for (const Write& write : writes->second) {
      if (overlap(node.place.offsets, node.size, write.access.place.offsets, write.access.size))
        ways.insert(write.instruction->getParent());
    }
  }
  return ways.size() > 1 && std::ranges::any_of(ways, [&](const llvm::BasicBlock* way) {
           return flow_.of(*way) && decided_by_shared(*way);
         });
}

// Visits all nodes that have no answer yet, and then passes each null on to those that use it.
bool NullPointers::may_be_shared_null(const Value& pointer, BlockTest decided_by_shared) {
  std::map<Node, std::vector<Node>> users;
  std::vector<std::pair<Node, Nullness>> raised;
  std::vector<Node> open;
  if (known_.try_emplace({&pointer}).second) open.push_back({&pointer});
  while (!open.empty()) {
    const Node node = open.back();
    open.pop_back();
    const auto* constant = llvm::dyn_cast_or_null<llvm::Constant>(node.value);
    if (node.value ? constant && constant->isNullValue() : starts_null(node))
      raised.emplace_back(node, Nullness::Private);
    for (const Node& input : inputs(node)) {
      const auto [answer, added] = known_.try_emplace(input);
      if (added) open.push_back(input);
      raised.emplace_back(node, answer->second);
      users[input].push_back(node);
    }
  }
  while (!raised.empty()) {
    auto [node, nullness] = raised.back();
    raised.pop_back();
    if (nullness <= known_[node]) continue;
    if (nullness == Nullness::Private && (is_shared(node) || is_chosen_by_shared(node, decided_by_shared)))
      nullness = Nullness::Shared;
    known_[node] = nullness;
    for (const Node& user : users[node]) raised.emplace_back(user, nullness);
  }
  return known_[{&pointer}] == Nullness::Shared;
}

std::optional<std::vector<Place>> NullPointers::sources(const Value& pointer) const {
  std::vector<Place> places;
  std::set<Node> seen;
  for (std::vector<Node> open{{&pointer}}; !open.empty();) {
    const Node node = open.back();
    open.pop_back();
    if (!seen.insert(node).second) continue;
    if (seen.size() > kMaxSearchedForSources) return std::nullopt;
    is_shared(node) ? places.push_back(node.place) : llvm::append_range(open, inputs(node));
  }
  return places;
}

}  // namespace riffle::extractor
