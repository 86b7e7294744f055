// The edges of Slice's dependence graph, which are computed when they are asked for, and the searches along them.
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>

#include <algorithm>

#include "extractor/analysis/slice.hpp"
#include "extractor/prepare/marks.hpp"

namespace riffle::extractor {

using llvm::BasicBlock;
using llvm::CallBase;
using llvm::Instruction;

namespace {

bool is_call(const Instruction& instruction) {
  return llvm::isa<CallBase>(instruction) && !llvm::isa<llvm::IntrinsicInst>(instruction) && !primitive_of(instruction);
}

/// Whether it makes objects that set-up would otherwise make later.
bool is_early_call(const CallBase* call) { return call->hasFnAttr(kCalledBySetup); }

/// Whether a write can be seen outside its function, so that the function's callers must be kept for it.
bool has_effect(const Instruction& instruction) {
  const auto own = [](const llvm::Value* pointer) {
    return llvm::isa<llvm::AllocaInst>(llvm::getUnderlyingObject(pointer));
  };
  const auto escapes = [&](const llvm::Value* pointer) { return !own(pointer); };
  if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction)) return escapes(store->getPointerOperand());
  if (const auto* block = llvm::dyn_cast<llvm::MemIntrinsic>(&instruction)) return escapes(block->getRawDest());
  return !is(instruction, Intrinsic::Forget) || escapes(instruction.getOperand(0));
}

/// The blocks that test the value, and mark one outcome as unreachable. That is how code says which values can occur.
llvm::SmallVector<const BasicBlock*> bounds_on(const llvm::Value& value) {
  const auto is_unreachable = [](const BasicBlock* block) { return llvm::isa<llvm::UnreachableInst>(block->front()); };
  llvm::SmallVector<const BasicBlock*> blocks;
  for (const llvm::User* test : value.users()) {
    if (!llvm::isa<llvm::ICmpInst>(test)) continue;
    for (const llvm::User* user : test->users()) {
      const auto* branch = llvm::dyn_cast<llvm::BranchInst>(user);
      if (branch && llvm::any_of(branch->successors(), is_unreachable)) blocks.push_back(branch->getParent());
    }
  }
  return blocks;
}

}  // namespace

// What would need a summarized call to run ends at that call's Summary node, which depends on nothing.
Slice::Node Slice::outside_summaries(Node node) {
  if (node.first != Kind::Run && node.first != Kind::Value && node.first != Kind::Decision) return node;
  const auto* value = static_cast<const llvm::Value*>(node.second);
  const auto* block =
      llvm::isa<Instruction>(value) ? llvm::cast<Instruction>(value)->getParent() : llvm::dyn_cast<BasicBlock>(value);
  if (block && is_summarized(*block->getParent())) return {Kind::Effects, block->getParent()};
  const auto* call = llvm::dyn_cast<CallBase>(value);
  return call && is_summarized(*call) ? Node{Kind::Summary, call} : node;
}

void Slice::dependences_of_run(const Instruction& instruction, Visit visit) const {
  visit({Kind::Reached, instruction.getParent()});
  const auto* call = llvm::dyn_cast<CallBase>(&instruction);
  const Primitive* primitive = primitive_of(instruction);
  if (primitive && primitive->opcode == model::Opcode::Gap) return;
  if (is_call(instruction) || is(instruction, Intrinsic::Spawn)) {
    visit({Kind::Value, primitive ? call->getArgOperand(0) : call->getCalledOperand()});
    if (primitive && call->arg_size() > 2) visit({Kind::Value, call->getArgOperand(2)});
    if (primitive || memory_.accesses(instruction).empty()) return;
  }
  if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(&instruction)) {
    for (const BasicBlock* from : phi->blocks()) {
      const BlockFlow* flow = flow_.of(*from);
      if (!flow || std::ranges::count(flow->successors, phi->getParent()) == 0) continue;
      visit({Kind::Value, phi->getIncomingValueForBlock(from)});
      visit({flow->ways > 1 || flow->dead_end ? Kind::Decision : Kind::Reached, from});
    }
    return;
  }
  if (llvm::isa<llvm::LandingPadInst>(instruction)) {
    for (const BasicBlock* from : llvm::predecessors(instruction.getParent())) {
      if (flow_.of(*from) && llvm::isa<CallBase>(flow_.of(*from)->decider) &&
          flow_.of(*from)->successors.back() == instruction.getParent())
        visit({Kind::Decision, from});
    }
    return;
  }
  for (const llvm::Value* operand : instruction.operand_values()) {
    if (llvm::isa<Instruction, llvm::Argument>(operand)) visit({Kind::Value, operand});
  }
  for (const Access& access : memory_.accesses(instruction)) {
    if (access.reads) visit(node_of({access.place, access.size}));
  }
}

void Slice::dependences_of_value(const llvm::Value& value, Visit visit) const {
  if (const auto* parameter = llvm::dyn_cast<llvm::Argument>(&value)) {
    for (const CallBase* call : flow_.callers(*parameter->getParent())) {
      const llvm::Value* argument = argument_for(*call, *parameter);
      if (argument && !is_summarized(*call) && !is_summarized(*call->getFunction())) visit({Kind::Value, argument});
    }
  }
  const auto* instruction = llvm::dyn_cast<Instruction>(&value);
  if (!instruction || !flow_.runs(*instruction)) return;
  visit({Kind::Run, instruction});
  if (is(*instruction, Intrinsic::Unknown) || is(*instruction, Intrinsic::Guess)) {
    for (const BasicBlock* test : bounds_on(*instruction)) {
      if (flow_.of(*test)) visit({Kind::Decision, test});
    }
  }
  if (!is_call(*instruction)) return;
  for (const llvm::Function* callee : points_to_.callees(llvm::cast<CallBase>(*instruction)))
    visit({Kind::Result, callee});
}

void Slice::dependences_of_decision(const BasicBlock& block, Visit visit) const {
  const Instruction& decider = *flow_.of(block)->decider;
  const auto* call = llvm::dyn_cast<CallBase>(&decider);
  if (!call) return visit({Kind::Run, &decider});
  const auto* invoke = llvm::dyn_cast<llvm::InvokeInst>(call);
  const bool throws = !invoke || flow_.of(block)->successors.back() == invoke->getUnwindDest();
  if (!throws || !flow_.exceptions_decide()) return visit({Kind::Reached, &block});
  visit({Kind::Run, call});
  for (const llvm::Function* callee : points_to_.callees(*call)) visit({Kind::Unwinding, callee});
}

llvm::ArrayRef<Slice::Node> Slice::dependences(Node node) const {
  const auto [found, added] = edges_.try_emplace(node);
  if (added) {
    llvm::SmallSetVector<Node, 8> others;
    find_dependences(node, [&](Node other) { others.insert(outside_summaries(other)); });
    found->second.assign(others.begin(), others.end());
  }
  return found->second;
}

void Slice::find_dependences(Node node, Visit visit) const {
  const auto* value = static_cast<const llvm::Value*>(node.second);
  switch (node.first) {
    case Kind::Run: return dependences_of_run(*llvm::cast<Instruction>(value), visit);
    case Kind::Value: return dependences_of_value(*value, visit);
    case Kind::Reached:
      for (const BasicBlock* controller : flow_.of(*llvm::cast<BasicBlock>(value))->controllers)
        visit({Kind::Decision, controller});
      // Only generated code, which has no lines, has early calls. They stay if anything in their function does.
      if (const llvm::Function& function = *llvm::cast<BasicBlock>(value)->getParent(); !function.getSubprogram()) {
        for (const CallBase* call : llvm::make_filter_range(flow_.calls(function), is_early_call))
          visit({Kind::Run, call});
      }
      return;
    case Kind::Decision: return dependences_of_decision(*llvm::cast<BasicBlock>(value), visit);
    case Kind::Summary: return;
    case Kind::Access: {
      const auto& access = *llvm::cast<Instruction>(value);
      visit({Kind::Reached, access.getParent()});
      for (const llvm::Use& operand : access.operands()) {
        const bool says_where = llvm::isa<llvm::MemIntrinsic>(access)
                                    ? !llvm::isa<llvm::MemSetInst>(access) || operand.getOperandNo() != 1
                                    : operand.getOperandNo() == (llvm::isa<llvm::StoreInst>(access) ? 1 : 0);
        if (says_where && llvm::isa<Instruction, llvm::Argument>(operand.get())) visit({Kind::Value, operand.get()});
      }
      return;
    }
    case Kind::Effects:
      for (const CallBase* call : flow_.callers(*llvm::cast<llvm::Function>(value))) {
        if (is(*call, Intrinsic::Probe) || (is_early_call(call) && !flow_.callers(*call->getFunction()).empty()))
          continue;
        visit({Kind::Run, call});
        if (!is_summarized(*call)) visit({Kind::Effects, call->getFunction()});
      }
      return;
    case Kind::Result:
    case Kind::Unwinding:
      for (const BasicBlock& block : *llvm::cast<llvm::Function>(value)) {
        const BlockFlow* flow = flow_.of(block);
        if (flow && flow->leaves && flow->unwinds == (node.first == Kind::Unwinding)) visit({Kind::Decision, &block});
      }
      return;
    case Kind::Range:
      for (const Instruction* write : writes_to(node)) {
        if (is_summarized(*write->getFunction()) && !has_effect(*write)) continue;
        visit({Kind::Run, write});
        if (has_effect(*write)) visit({Kind::Effects, write->getFunction()});
      }
  }
}

const std::vector<const Instruction*>& Slice::writes_to(Node range) const {
  auto& [read, facts] = *const_cast<Ranges::value_type*>(static_cast<const Ranges::value_type*>(range.second));
  if (facts.writes) return *facts.writes;
  std::vector<const Instruction*>& found = facts.writes.emplace();
  const auto writes = writes_.find(read.place.object);
  if (writes == writes_.end()) return found;
  for (const Write& write : writes->second) {
    if ((found.empty() || found.back() != write.instruction) &&
        overlap(read.place.offsets, read.size, write.range.place.offsets, write.range.size))
      found.push_back(write.instruction);
  }
  return found;
}

bool Slice::changes(Node range) const {
  auto& [read, facts] = *const_cast<Ranges::value_type*>(static_cast<const Ranges::value_type*>(range.second));
  if (!facts.changes) {
    facts.changes =
        memory_.shared(read.place.object) && std::ranges::any_of(writes_to(range), [&](const Instruction* write) {
          return running_.contains(write->getFunction());
        });
  }
  return *facts.changes;
}

bool Slice::changes(const Place& place, std::int64_t size) const { return changes(node_of({place, size})); }

/// Whether another thread can change what the node stands for.
bool Slice::is_shared_input(Node node) const {
  if (node.first == Kind::Range) return changes(node);
  return node.first == Kind::Value && is(*static_cast<const llvm::Value*>(node.second), Intrinsic::Sync);
}

bool Slice::finds(Node start, Test enters, Test test) const {
  llvm::SmallSetVector<Node, 16> seen;
  seen.insert(start);
  for (std::size_t index = 0; index < seen.size(); ++index) {
    for (const Node& other : dependences(seen[index])) {
      if (!seen.contains(other) && enters(other) && seen.insert(other) && test(other)) return true;
    }
  }
  return false;
}

// Visits all nodes that have no answer yet, and then passes each "yes" back along the edges that led to it.
bool Slice::finds(Node start, Test enters, Test test, Answers& answers) const {
  llvm::DenseMap<Node, llvm::SmallVector<Node, 2>> users;
  std::vector<Node> open;
  std::vector<Node> found;
  if (answers.try_emplace(start).second) open.push_back(start);
  while (!open.empty()) {
    const Node node = open.back();
    open.pop_back();
    const llvm::ArrayRef<Node> others = dependences(node);
    if (llvm::any_of(others, [&](Node other) { return enters(other) && (answers.lookup(other) || test(other)); })) {
      found.push_back(node);
      continue;
    }
    for (const Node& other : others) {
      if (!enters(other)) continue;
      users[other].push_back(node);
      if (answers.try_emplace(other).second) open.push_back(other);
    }
  }
  while (!found.empty()) {
    const Node node = found.back();
    found.pop_back();
    if (!std::exchange(answers[node], true)) llvm::append_range(found, users[node]);
  }
  return answers[start];
}

/// Whether the data that a branch just above the block tests comes from such an input.
bool Slice::tests(const BasicBlock& block, Test input, Answers& answers) const {
  return std::ranges::any_of(flow_.of(block)->controllers, [&](const BasicBlock* controller) {
    return finds(
        {Kind::Decision, controller},
        [](Node node) { return node.first != Kind::Reached && node.first != Kind::Effects; }, input, answers);
  });
}

bool Slice::computed_from_shared(const BasicBlock& block) const {
  return tests(block, [&](Node node) { return is_shared_input(node); }, from_shared_);
}

/// The same for shared memory that no handler changes.
bool Slice::computed_from_shared_memory(const BasicBlock& block) const {
  const auto shared = [&](Node node) {
    return node.first == Kind::Range && memory_.shared(range_of(node).place.object);
  };
  return tests(block, shared, from_shared_memory_);
}

bool Slice::comes_from_shared(const llvm::Value& value) const {
  return finds(
      {Kind::Value, &value}, [](Node node) { return node.first != Kind::Reached && node.first != Kind::Effects; },
      [&](Node node) { return is_shared_input(node); }, from_shared_);
}

bool Slice::decided_by_shared(const BasicBlock& block) const {
  const auto selects = [](Node node) {
    if (node.first != Kind::Reached) return node.first != Kind::Effects;
    const BasicBlock* next = static_cast<const BasicBlock*>(node.second)->getSingleSuccessor();
    return next && !next->phis().empty();
  };
  // A result that is returned in memory is selected by which write of it runs.
  const auto is_selected = [&](Node node) {
    if (is_shared_input(node)) return true;
    if (node.first != Kind::Range || writes_to(node).size() < 2) return false;
    return std::ranges::any_of(writes_to(node),
                               [&](const Instruction* write) { return computed_from_shared(*write->getParent()); });
  };
  return std::ranges::any_of(flow_.of(block)->controllers, [&](const BasicBlock* controller) {
    return finds({Kind::Decision, controller}, selects, is_selected, selected_by_shared_);
  });
}

/// Whether the node brings in a value that riffle does not know.
bool Slice::is_unknown_input(Node node) const {
  const auto* value = node.first == Kind::Run ? static_cast<const Instruction*>(node.second) : nullptr;
  if (!value || is(*value, Intrinsic::Unknown) || is(*value, Intrinsic::Forget) || is(*value, Intrinsic::ChosenNull) ||
      is(*value, Intrinsic::Guess))
    return value != nullptr;
  if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(value)) {
    return std::ranges::all_of(points_to_.places(*load->getPointerOperand()),
                               [](const Place& place) { return place.object == PointsTo::kForeign; });
  }
  return is_call(*value) && points_to_.calls_outside(*llvm::cast<CallBase>(value));
}

bool Slice::may_be_unknown(const llvm::Value& value) const {
  const auto data = [](Node node) {
    return node.first != Kind::Reached && node.first != Kind::Effects && node.first != Kind::Unwinding;
  };
  return finds(
      {Kind::Value, &value}, data,
      [](Node node) {
        const auto* made = node.first == Kind::Run ? static_cast<const Instruction*>(node.second) : nullptr;
        return made && (is(*made, Intrinsic::Unknown) || is(*made, Intrinsic::Forget)) &&
               !made->getMetadata(kBlankMetadata) && !made->getMetadata(kDerivedMetadata);
      },
      from_unknown_);
}

Slice::Dependents Slice::dependents_of_summaries(llvm::ArrayRef<const BasicBlock*> blocks) const {
  // The calls have been marked since the edges were found.
  edges_.clear();
  Answers answers;
  const auto dropped = [&](Node node) { return !marks_.contains(node); };
  const auto depends = [&](Node start) {
    return dropped(start) && finds(start, dropped, [](Node node) { return node.first == Kind::Summary; }, answers);
  };
  Dependents found;
  for (const BasicBlock* block : blocks) {
    const Instruction& end = *block->getTerminator();
    if (depends({Kind::Reached, block})) found.reached.push_back(block);
    if (end.getNumSuccessors() > 1 && !llvm::isa<llvm::InvokeInst>(end) && depends({Kind::Decision, block}))
      found.deciding.push_back(block);
  }
  return found;
}

}  // namespace riffle::extractor
