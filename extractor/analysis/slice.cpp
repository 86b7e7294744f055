#include "extractor/analysis/slice.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <algorithm>

#include "extractor/analysis/loops.hpp"
#include "extractor/prepare/marks.hpp"

namespace riffle::extractor {

using llvm::BasicBlock;
using llvm::CallBase;
using llvm::Instruction;
using model::Criteria;

namespace {

bool is_call(const Instruction& instruction) {
  return llvm::isa<CallBase>(instruction) && !llvm::isa<llvm::IntrinsicInst>(instruction) && !primitive_of(instruction);
}

bool has_opcode(const Instruction& instruction, model::Opcode opcode) {
  return primitive_of(instruction) && primitive_of(instruction)->opcode == opcode;
}

bool may_keep_a_lock(const llvm::Function* function) {
  const auto has = [&](model::Opcode opcode) {
    return std::ranges::any_of(llvm::instructions(*function),
                               [&](const Instruction& one) { return has_opcode(one, opcode); });
  };
  return has(model::Opcode::Lock) && !has(model::Opcode::Unlock) && !has(model::Opcode::SetStrand);
}

// Whether the caller could tell that it ran. A call has its callee's effects, which reach the caller by themselves.
bool has_effect(const Instruction& instruction) {
  const auto own = [](const llvm::Value* pointer) {
    return llvm::isa<llvm::AllocaInst>(llvm::getUnderlyingObject(pointer));
  };
  const auto escapes = [&](const llvm::Value* pointer) { return !own(pointer); };
  if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction)) return escapes(store->getPointerOperand());
  if (const auto* block = llvm::dyn_cast<llvm::MemIntrinsic>(&instruction)) return escapes(block->getRawDest());
  return !is(instruction, Intrinsic::Forget) || escapes(instruction.getOperand(0));
}

}  // namespace

const llvm::Value* written_through(const Instruction& instruction) {
  if (instruction.getMetadata(kUnseenMetadata)) return nullptr;
  if (llvm::isa<llvm::StoreInst>(instruction)) return instruction.getOperand(1);
  const bool writes = llvm::isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst, llvm::MemIntrinsic>(instruction);
  return writes ? instruction.getOperand(0) : nullptr;
}

const llvm::Value* argument_for(const CallBase& call, const llvm::Argument& parameter) {
  if (is(call, Intrinsic::Probe)) return nullptr;
  const unsigned index = parameter.getArgNo() + (is(call, Intrinsic::Spawn) ? 1 : 0);
  return index < call.arg_size() ? call.getArgOperand(index) : nullptr;
}

Slice::Slice(const PointsTo& points_to, const Flow& flow, const Memory& memory, const Functions& running, bool temporal)
    : points_to_(points_to), flow_(flow), memory_(memory), running_(running), temporal_(temporal) {
  for (const llvm::Function* function : points_to.functions()) {
    for (const Instruction& instruction : llvm::instructions(*function)) {
      for (const Access& access : flow.runs(instruction) ? memory.accesses(instruction) : std::vector<Access>()) {
        if (access.writes) writes_[access.place.object].push_back({&instruction, {access.place, access.size}});
      }
    }
  }
  for (const llvm::Function* function : points_to.functions()) add_roots(*function);
  // Set-up runs alone, so its locks matter only if it may leave one held.
  if (std::ranges::any_of(points_to.functions(), may_keep_a_lock)) {
    for (const llvm::Function* function : points_to.functions()) {
      for (const Instruction& instruction : llvm::instructions(*function)) {
        if (flow.runs(instruction) &&
            (has_opcode(instruction, model::Opcode::Lock) || has_opcode(instruction, model::Opcode::Unlock)))
          require(instruction, model::kKept);
      }
    }
  }
  for (const llvm::Function* function : running) add_waiting_loops(*function);
  propagate();
}

void Slice::require(const Instruction& instruction, Criteria criteria) {
  mark({Kind::Run, &instruction}, criteria);
  mark({Kind::Effects, instruction.getFunction()}, criteria);
  propagate();
}

void Slice::require_result(const llvm::Function& function) {
  // No card's criteria: a predicate only has to be there.
  mark({Kind::Result, &function}, model::kKept);
  mark({Kind::Unwinding, &function}, model::kKept);
  for (const llvm::Function* called : flow_.closure({&function})) {
    for (const Instruction& instruction : llvm::instructions(*called)) {
      const Primitive* primitive = flow_.runs(instruction) ? primitive_of(instruction) : nullptr;
      const bool endless =
          instruction.isTerminator() && flow_.runs(instruction) && flow_.of(*instruction.getParent())->endless;
      // Each input takes the next word, so an unused one is needed too.
      if (endless || (primitive && (primitive->kind == Intrinsic::Sync || primitive->opcode == model::Opcode::Fail ||
                                    primitive->opcode == model::Opcode::Input)))
        require(instruction, model::kKept);
    }
  }
  propagate();
}

void Slice::keep_everything() {
  for (const llvm::Function* function : points_to_.functions()) {
    mark({Kind::Effects, function}, model::kKept);
    for (const llvm::Argument& parameter : function->args()) mark({Kind::Value, &parameter}, model::kKept);
    for (const Instruction& instruction : llvm::instructions(*function)) {
      const Primitive* primitive = primitive_of(instruction);
      const auto* intrinsic = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
      const bool remark =
          (primitive && (primitive->opcode == model::Opcode::Gap || primitive->kind == Intrinsic::View)) ||
          (intrinsic && intrinsic->isAssumeLikeIntrinsic());
      if (!flow_.runs(instruction) || remark) continue;
      mark({instruction.getType()->isVoidTy() ? Kind::Run : Kind::Value, &instruction}, model::kKept);
      if (instruction.isTerminator()) mark({Kind::Decision, instruction.getParent()}, model::kKept);
    }
  }
  propagate();
}

void Slice::keep_approximations() {
  for (const llvm::Function* function : points_to_.functions()) {
    std::optional<llvm::DominatorTree> tree;
    for (const Instruction& instruction : llvm::instructions(*function)) {
      if (!(is(instruction, Intrinsic::Wider) || is(instruction, Intrinsic::Assume)) || !flow_.runs(instruction))
        continue;
      if (!tree) tree.emplace(const_cast<llvm::Function&>(*function));
      llvm::SmallVector<BasicBlock*> guarded;
      tree->getDescendants(const_cast<BasicBlock*>(instruction.getParent()), guarded);
      if (std::ranges::any_of(guarded,
                              [&](const BasicBlock* block) { return marks_.contains({Kind::Reached, block}); }))
        mark({Kind::Run, &instruction}, model::kKept);
    }
  }
  propagate();
}

void Slice::add_roots(const llvm::Function& function) {
  const bool running = running_.contains(&function);
  for (const Instruction& instruction : llvm::instructions(function)) {
    if (!flow_.runs(instruction)) continue;
    Criteria criteria = 0;
    for (const Access& access : memory_.accesses(instruction)) {
      if (!access.writes && !(running && access.reads)) continue;
      if (running && instruction.getMetadata(kUnseenMetadata) && memory_.shared(access.place.object)) continue;
      for (const int cell : memory_.cells_in(access.place, access.size)) criteria |= model::cell_criterion(cell);
    }
    // If the object is not one that is watched, that is a gap.
    if (const llvm::Value* target = running ? written_through(instruction) : nullptr) {
      const auto unwatched = [&](const Place& place) {
        return place.object == PointsTo::kForeign || memory_.shared(place.object);
      };
      if (const std::optional<int> cell = memory_.cell_named_by(*target);
          cell && std::ranges::any_of(points_to_.places(*target), unwatched))
        criteria |= model::cell_criterion(*cell);
    }
    const Primitive* primitive = primitive_of(instruction);
    const Intrinsic kind = primitive ? primitive->kind : Intrinsic::Plain;
    const bool synchronizes =
        kind == Intrinsic::Sync || kind == Intrinsic::Await || kind == Intrinsic::Park || kind == Intrinsic::Spawn;
    const bool stops =
        kind == Intrinsic::Unsupported && llvm::isa<llvm::ConstantPointerNull>(instruction.getOperand(0));
    const bool endless = instruction.isTerminator() && flow_.of(*instruction.getParent())->endless;
    if (running && (synchronizes || stops || endless)) criteria |= model::kScheduling;
    if (running && llvm::isa<llvm::FenceInst>(instruction)) criteria |= model::kKept;
    const bool uncaught =
        primitive && primitive->name == kMisuseUnlessCaught && !flow_.may_be_in_try(llvm::cast<CallBase>(instruction));
    if (running && (kind == Intrinsic::Assertion || kind == Intrinsic::Terminate || uncaught ||
                    (kind == Intrinsic::Misuse && computed_from_shared(*instruction.getParent())))) {
      criteria |= model::kAssertions;
    }
    // An object with cells must become shared for them to count, whether or not a handler reads where it is kept.
    if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction);
        store && store->getPointerOperand()->getName().starts_with("riffle.object.")) {
      for (const Place& place : points_to_.places(*store->getValueOperand()))
        criteria |= memory_.cells(place.object).empty() ? 0 : model::kKept;
    }
    if (criteria == 0) continue;
    mark({Kind::Run, &instruction}, criteria);
    if (endless) mark({Kind::Decision, instruction.getParent()}, criteria);
    mark({Kind::Effects, &function}, criteria);
  }
}

bool Slice::may_not_end(const llvm::Loop& loop, llvm::ArrayRef<BasicBlock*> exits) const {
  const llvm::Function* function = loop.getHeader()->getParent();
  const auto inside = [&](Node node) {
    const auto* value = static_cast<const llvm::Value*>(node.second);
    if (node.first == Kind::Effects) return false;
    if (node.first == Kind::Range || node.first == Kind::Result || node.first == Kind::Unwinding) return true;
    if (const auto* parameter = llvm::dyn_cast<llvm::Argument>(value)) return parameter->getParent() != function;
    const auto* block =
        llvm::isa<Instruction>(value) ? llvm::cast<Instruction>(value)->getParent() : llvm::dyn_cast<BasicBlock>(value);
    return block && (block->getParent() != function || loop.contains(block));
  };
  const auto left_by = [&](llvm::function_ref<bool(const Instruction&)> test) {
    const auto passes = [&](Node node) {
      return node.first == Kind::Run && test(*static_cast<const Instruction*>(node.second));
    };
    return std::ranges::any_of(exits,
                               [&](const BasicBlock* exit) { return finds({Kind::Decision, exit}, inside, passes); });
  };
  const auto shared = [&](Node node) { return is_shared_input(node); };
  if (std::ranges::any_of(exits, [&](const BasicBlock* exit) { return finds({Kind::Decision, exit}, inside, shared); }))
    return true;
  const auto varies = [&](const Instruction& one) {
    if (llvm::isa<llvm::PHINode>(one)) return one.getParent() == loop.getHeader();
    const bool elsewhere = one.getFunction() != function && !running_.contains(one.getFunction());
    return !elsewhere && (is_unknown_input({Kind::Run, &one}) ||
                          (one.mayWriteToMemory() && !llvm::isa<llvm::LoadInst, CallBase>(one)) ||
                          llvm::isa<llvm::MemIntrinsic>(one));
  };
  // It is left at once or never.
  const auto polls = [&](const Instruction& one) {
    return std::ranges::any_of(memory_.accesses(one),
                               [&](const Access& access) { return memory_.shared(access.place.object); });
  };
  if (!left_by(varies)) return temporal_ || left_by(polls) || computed_from_shared(*loop.getHeader());
  const auto answers = [](const Instruction& one) { return one.getMetadata(kAnswerMetadata) != nullptr; };
  const auto from_library = [&](const Instruction& one) {
    return (is(one, Intrinsic::Unknown) || is(one, Intrinsic::Forget)) && !answers(one);
  };
  return temporal_ && left_by(answers) && !left_by(from_library);
}

// A loop that only another handler can end is a wait, whatever it does meanwhile. For liveness, so is a retry.
void Slice::add_waiting_loops(const llvm::Function& function) {
  const Loops loops(function);
  for (const llvm::Loop* loop : loops.all()) {
    llvm::SmallVector<BasicBlock*> exits;
    loop->getExitingBlocks(exits);
    llvm::erase_if(exits, [&](const BasicBlock* exit) { return !flow_.of(*exit) || flow_.of(*exit)->ways < 2; });
    if (exits.empty() || Loops::ending_counter(*loop)) continue;
    if (!may_not_end(*loop, exits)) {
      taken_to_end_.push_back(exits.front());
      continue;
    }
    for (const BasicBlock* exit : exits) mark({Kind::Decision, exit}, model::kScheduling);
    mark({Kind::Effects, &function}, model::kScheduling);
  }
}

void Slice::mark(Node node, Criteria criteria) {
  Criteria& known = marks_[node];
  if ((criteria & ~known) == 0) return;
  known |= criteria;
  open_.push_back(node);
}

void Slice::pass_arguments(const CallBase& call, const llvm::Argument& parameter) {
  const Criteria criteria = marks_.lookup({Kind::Value, &parameter});
  const llvm::Value* argument = argument_for(call, parameter);
  if (criteria != 0 && argument && of(call) != 0) mark({Kind::Value, argument}, criteria);
}

void Slice::propagate() {
  while (!open_.empty()) {
    const Node node = open_.back();
    open_.pop_back();
    const Criteria criteria = marks_.lookup(node);
    const auto* value = node.first <= Kind::Value ? static_cast<const llvm::Value*>(node.second) : nullptr;
    // An argument matters only where both its parameter and its call do.
    if (const auto* parameter = llvm::dyn_cast_or_null<llvm::Argument>(value)) {
      for (const CallBase* call : flow_.callers(*parameter->getParent())) pass_arguments(*call, *parameter);
      continue;
    }
    if (const auto* call = node.first == Kind::Run ? llvm::dyn_cast<CallBase>(value) : nullptr) {
      for (const llvm::Function* callee : points_to_.callees(*call)) {
        for (const llvm::Argument& parameter : callee->args()) pass_arguments(*call, parameter);
      }
    }
    dependences(node, [&](Node other) { mark(other, criteria); });
  }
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
    if (access.reads) visit({Kind::Range, &ranges_.try_emplace({access.place, access.size}).first->first});
  }
}

void Slice::dependences_of_value(const llvm::Value& value, Visit visit) const {
  if (const auto* parameter = llvm::dyn_cast<llvm::Argument>(&value)) {
    for (const CallBase* call : flow_.callers(*parameter->getParent())) {
      if (const llvm::Value* argument = argument_for(*call, *parameter)) visit({Kind::Value, argument});
    }
  }
  const auto* instruction = llvm::dyn_cast<Instruction>(&value);
  if (!instruction || !flow_.runs(*instruction)) return;
  visit({Kind::Run, instruction});
  if (!is_call(*instruction)) return;
  for (const llvm::Function* callee : points_to_.callees(llvm::cast<CallBase>(*instruction)))
    visit({Kind::Result, callee});
}

void Slice::dependences(Node node, Visit visit) const {
  const auto* value = static_cast<const llvm::Value*>(node.second);
  switch (node.first) {
    case Kind::Run: return dependences_of_run(*llvm::cast<Instruction>(value), visit);
    case Kind::Value: return dependences_of_value(*value, visit);
    case Kind::Reached:
      for (const BasicBlock* controller : flow_.of(*llvm::cast<BasicBlock>(value))->controllers)
        visit({Kind::Decision, controller});
      return;
    case Kind::Decision: {
      const BasicBlock& block = *llvm::cast<BasicBlock>(value);
      const Instruction& decider = *flow_.of(block)->decider;
      const auto* invoke = llvm::dyn_cast<llvm::InvokeInst>(&decider);
      const bool throws =
          llvm::isa<CallBase>(decider) && (!invoke || flow_.of(block)->successors.back() == invoke->getUnwindDest());
      if (invoke && !throws) return visit({Kind::Reached, &block});
      visit({Kind::Run, &decider});
      for (const llvm::Function* callee :
           throws ? points_to_.callees(llvm::cast<CallBase>(decider)) : llvm::ArrayRef<llvm::Function*>())
        visit({Kind::Unwinding, callee});
      return;
    }
    case Kind::Effects:
      for (const CallBase* call : flow_.callers(*llvm::cast<llvm::Function>(value))) {
        if (is(*call, Intrinsic::Probe)) continue;
        visit({Kind::Run, call});
        visit({Kind::Effects, call->getFunction()});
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
      for (const Instruction* write : writes_to(range_of(node))) {
        visit({Kind::Run, write});
        if (has_effect(*write)) visit({Kind::Effects, write->getFunction()});
      }
  }
}

std::vector<const Instruction*> Slice::writes_to(const Range& range) const {
  std::vector<const Instruction*> found;
  const auto writes = writes_.find(range.place.object);
  if (writes == writes_.end()) return found;
  for (const Write& write : writes->second) {
    if (overlap(range.place.offsets, range.size, write.range.place.offsets, write.range.size))
      found.push_back(write.instruction);
  }
  return found;
}

bool Slice::changes(const Place& place, std::int64_t size) const {
  std::optional<bool>& known = ranges_[{place, size}];
  if (!known) {
    known = memory_.shared(place.object) &&
            std::ranges::any_of(writes_to({place, size}),
                                [&](const Instruction* write) { return running_.contains(write->getFunction()); });
  }
  return *known;
}

bool Slice::is_shared_input(Node node) const {
  if (node.first == Kind::Range) return changes(range_of(node).place, range_of(node).size);
  return node.first == Kind::Value && is(*static_cast<const llvm::Value*>(node.second), Intrinsic::Sync);
}

bool Slice::finds(Node start, llvm::function_ref<bool(Node)> enters, llvm::function_ref<bool(Node)> test) const {
  llvm::DenseSet<Node> seen{start};
  bool found = false;
  for (std::vector<Node> open{start}; !open.empty() && !found;) {
    const Node node = open.back();
    open.pop_back();
    dependences(node, [&](Node other) {
      if (found || !enters(other) || !seen.insert(other).second) return;
      found = test(other);
      open.push_back(other);
    });
  }
  return found;
}

bool Slice::computed_from_shared(const BasicBlock& block) const {
  return std::ranges::any_of(flow_.of(block)->controllers, [&](const BasicBlock* controller) {
    return finds(
        {Kind::Decision, controller},
        [](Node node) { return node.first != Kind::Reached && node.first != Kind::Effects; },
        [&](Node node) { return is_shared_input(node); });
  });
}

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
  return finds({Kind::Value, &value}, data, [](Node node) {
    const auto* made = node.first == Kind::Run ? static_cast<const Instruction*>(node.second) : nullptr;
    return made && (is(*made, Intrinsic::Unknown) || is(*made, Intrinsic::Forget)) &&
           !made->getMetadata(kBlankMetadata) && !made->getMetadata(kDerivedMetadata);
  });
}

Criteria Slice::readers_of(const Place& place, std::int64_t size) const {
  Criteria criteria = 0;
  for (auto range = ranges_.lower_bound({Place::anywhere_in(place.object), 0});
       range != ranges_.end() && range->first.place.object == place.object; ++range) {
    if (overlap(place.offsets, size, range->first.place.offsets, range->first.size))
      criteria |= marks_.lookup({Kind::Range, &range->first});
  }
  return criteria;
}

}  // namespace riffle::extractor
