#include "extractor/analysis/slice.hpp"

#include "extractor/analysis/publications.hpp"
#include "extractor/pure_virtual.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <algorithm>

namespace riffle::extractor {

using llvm::BasicBlock;
using llvm::CallBase;
using llvm::Instruction;
using model::Criteria;

namespace {

bool has_opcode(const Instruction& instruction, model::Opcode opcode) {
  return primitive_of(instruction) && primitive_of(instruction)->opcode == opcode;
}

bool is_object_slot(const llvm::Value& address) {
  const auto* global = llvm::dyn_cast<llvm::GlobalVariable>(&address);
  return global && global->hasMetadata(kObjectSlotMetadata);
}

bool loads_object_slot(const llvm::Value& value) {
  const auto* load = llvm::dyn_cast<llvm::LoadInst>(&value);
  return load && is_object_slot(*load->getPointerOperand());
}

bool may_keep_a_lock(const llvm::Function* function) {
  const auto has = [&](model::Opcode opcode) {
    return std::ranges::any_of(llvm::instructions(*function),
                               [&](const Instruction& one) { return has_opcode(one, opcode); });
  };
  return has(model::Opcode::Lock) && !has(model::Opcode::Unlock) && !has(model::Opcode::SetStrand);
}

const BasicBlock* parent_of(const Instruction* instruction) { return instruction->getParent(); }

/// The branches of its own function that decide whether the block runs.
llvm::SmallSetVector<const BasicBlock*, 8> controllers_above(const BasicBlock& block, const Flow& flow) {
  llvm::SmallSetVector<const BasicBlock*, 8> found;
  const auto add = [&](const BasicBlock& one) {
    found.insert(flow.of(one)->controllers.begin(), flow.of(one)->controllers.end());
  };
  add(block);
  for (std::size_t index = 0; index < found.size(); ++index) add(*found[index]);
  return found;
}

/// Whether it is a virtual call that may find its object half made or half destroyed.
bool may_call_pure(const Instruction& instruction, const PointsTo& points_to, const Slice& slice) {
  const auto* call = llvm::dyn_cast<CallBase>(&instruction);
  const auto is_pure = [](const llvm::Function* callee) { return callee->getName() == kPureVirtualCall; };
  if (!call || !call->hasFnAttr(kVirtualCall) || std::ranges::none_of(points_to.callees(*call), is_pure)) return false;
  return std::ranges::any_of(points_to.places(*call->getArgOperand(call->hasStructRetAttr() ? 1 : 0)),
                             [&](const Place& object) { return slice.changes(object, 8); });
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

Slice::Slice(const PointsTo& points_to, const Flow& flow, const Memory& memory, const Functions& running, bool temporal,
             FailureFilter counts)
    : points_to_(points_to),
      flow_(flow),
      memory_(memory),
      running_(running),
      temporal_(temporal),
      counts_(std::move(counts)) {
  for (const llvm::Function* function : points_to.functions()) {
    for (const Instruction& instruction : llvm::instructions(*function)) {
      for (const Access& access : flow.runs(instruction) ? memory.accesses(instruction) : std::vector<Access>()) {
        if (access.writes) writes_[access.place.object].push_back({&instruction, {access.place, access.size}});
      }
    }
  }
  for (const llvm::Function* function : points_to.functions()) add_roots(*function);
  const Criteria wanted = memory.checks_memory() ? memory.constrained() : model::kEverything;
  for (const auto& [write, criteria] : find_publications(points_to, flow, memory, running)) {
    if ((criteria & wanted) != 0) require(*write, criteria & wanted);
  }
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
  for (const llvm::Function* function : running) {
    if (!is_summarized(*function)) add_waiting_loops(*function);
  }
  propagate();
}

void Slice::require(const Instruction& instruction, Criteria criteria) {
  mark(outside_summaries({Kind::Run, &instruction}), criteria);
  mark({Kind::Effects, instruction.getFunction()}, criteria);
  propagate();
}

void Slice::require_access(const Instruction& instruction, Criteria criteria) {
  if (primitive_of(instruction) || is_summarized(*instruction.getFunction())) return require(instruction, criteria);
  mark({Kind::Access, &instruction}, criteria);
  mark({Kind::Effects, instruction.getFunction()}, criteria);
  propagate();
}

void Slice::require_result(const llvm::Function& function) {
  // kKept belongs to no card, so a gap in here spoils none by way of the slice.
  mark({Kind::Result, &function}, model::kKept);
  mark({Kind::Unwinding, &function}, model::kKept);
  for (const llvm::Function* called : flow_.closure({&function})) {
    for (const Instruction& instruction : llvm::instructions(*called)) {
      const Primitive* primitive = flow_.runs(instruction) ? primitive_of(instruction) : nullptr;
      const bool endless =
          instruction.isTerminator() && flow_.runs(instruction) && flow_.of(*instruction.getParent())->endless;
      // Each Input takes the next of the values of the cells, so dropping an unused one would shift the others.
      if (endless || (primitive && (primitive->kind == Intrinsic::Sync || primitive->opcode == model::Opcode::Fail ||
                                    primitive->opcode == model::Opcode::Input)))
        require(instruction, model::kKept);
    }
  }
  propagate();
}

void Slice::keep_everything() {
  for (const llvm::Function* function : points_to_.functions()) {
    if (is_summarized(*function)) continue;
    mark({Kind::Effects, function}, model::kKept);
    for (const llvm::Argument& parameter : function->args()) mark({Kind::Value, &parameter}, model::kKept);
    for (const Instruction& instruction : llvm::instructions(*function)) {
      const Primitive* primitive = primitive_of(instruction);
      const auto* intrinsic = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
      const bool remark =
          (primitive && (primitive->opcode == model::Opcode::Gap || primitive->kind == Intrinsic::View ||
                         primitive->kind == Intrinsic::OnDemand)) ||
          (intrinsic && intrinsic->isAssumeLikeIntrinsic());
      const auto* call = llvm::dyn_cast<CallBase>(&instruction);
      const bool skipped = call && call->hasMetadata(kDeferredMetadata) && points_to_.callees(*call).empty();
      if (!flow_.runs(instruction) || remark || skipped) continue;
      if (!call || !is_summarized(*call))
        mark({instruction.getType()->isVoidTy() ? Kind::Run : Kind::Value, &instruction}, model::kKept);
      if (instruction.isTerminator()) mark({Kind::Decision, instruction.getParent()}, model::kKept);
    }
  }
  propagate();
}

// A sleep's length can itself come from a clock, so this goes on until no reading has gained a criterion.
void Slice::keep_sleeps() {
  std::vector<std::pair<std::string, const Instruction*>> readings;
  std::vector<std::pair<std::string, const Instruction*>> sleeps;
  for (const llvm::Function* function : points_to_.functions()) {
    for (const Instruction& instruction : llvm::instructions(*function)) {
      if (instruction.hasMetadata(kClockMetadata))
        readings.emplace_back(text_of(instruction, kClockMetadata), &instruction);
      if (is(instruction, Intrinsic::Elapse) && flow_.runs(instruction) && !is_summarized(*function))
        sleeps.emplace_back(std::to_string(constant_argument(llvm::cast<CallBase>(instruction), 0)), &instruction);
    }
  }
  std::map<std::string, Criteria> decided;  // by clock
  for (std::map<std::string, Criteria> before; !sleeps.empty(); before = decided) {
    for (const auto& [clock, reading] : readings) decided[clock] |= of(*reading);
    if (decided == before) return;
    for (const auto& [clock, sleep] : sleeps) {
      if (decided[clock] != 0) require(*sleep, decided[clock]);
    }
  }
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

// Reads of cells matter only in handlers; set-up's writes give the cells their starting values.
Criteria Slice::criteria_of_accesses(const Instruction& instruction, bool running) const {
  Criteria criteria = 0;
  for (const Access& access : memory_.accesses(instruction)) {
    if (!access.writes && !(running && access.reads)) continue;
    if (memory_.cells(access.place.object).empty()) continue;
    if (running && instruction.getMetadata(kUnseenMetadata) && memory_.shared(access.place.object)) continue;
    for (const int cell : memory_.cells_in(access.place, access.size)) criteria |= model::cell_criterion(cell);
  }
  // The code names the cell's field, but perhaps in an object that is not watched. The machine makes that a gap.
  if (const llvm::Value* target = running ? written_through(instruction) : nullptr) {
    const auto unwatched = [&](const Place& place) {
      return place.object == PointsTo::kForeign || memory_.shared(place.object);
    };
    if (const std::optional<int> cell = memory_.cell_named_by(*target);
        cell && std::ranges::any_of(points_to_.places(*target), unwatched))
      criteria |= model::cell_criterion(*cell);
  }
  // An object with cells must become shared for them to count, whether or not a handler reads where it is kept. One
  // that comes from another slot is shared already.
  const auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction);
  if (store && is_object_slot(*store->getPointerOperand()) &&
      !loads_object_slot(*llvm::getUnderlyingObject(store->getValueOperand()))) {
    for (const Place& place : points_to_.places(*store->getValueOperand()))
      criteria |= memory_.cells(place.object).empty() ? 0 : model::kKept;
  }
  return criteria;
}

bool Slice::is_failure_root(const Instruction& instruction) const {
  const Primitive* primitive = primitive_of(instruction);
  if (!primitive || primitive->opcode != model::Opcode::Fail || (counts_ && !counts_(instruction))) return false;
  const auto& call = llvm::cast<CallBase>(instruction);
  if (primitive->kind != Intrinsic::Misuse || is_summarized(call) || is_summarized(*call.getFunction())) return true;
  if (primitive->memory_error && memory_.checks_memory() &&
      (computed_from_shared_memory(*call.getParent()) || decided_by_shared(*call.getParent())))
    return true;
  const BasicBlock& block = *call.getParent();
  if (computed_from_shared(block)) return true;
  if (primitive->catchable) return !flow_.may_be_in_try(call);
  if (!primitive->memory_error && computed_from_shared_memory(block)) return true;
  if (!decided_by_shared(block)) return false;
  // Shared state may also decide which value is tested, or whether it is written. A branch that the failure lies under
  // as well does not count, or every use of a local container in a critical section would.
  const llvm::SmallSetVector<const BasicBlock*, 8> above = controllers_above(block, flow_);
  const auto data = [](Node node) { return node.first != Kind::Reached && node.first != Kind::Effects; };
  const auto chooses = [&](const BasicBlock* branch) {
    return !above.contains(branch) &&
           finds({Kind::Decision, branch}, data, [&](Node node) { return is_shared_input(node); }, from_shared_);
  };
  const auto runs_by_choice = [&](const BasicBlock* one) {
    return flow_.of(*one) && std::ranges::any_of(controllers_above(*one, flow_), chooses);
  };
  const auto is_chosen = [&](Node node) {
    if (node.first == Kind::Range) return std::ranges::any_of(writes_to(node), runs_by_choice, parent_of);
    const auto* phi =
        node.first == Kind::Run ? llvm::dyn_cast<llvm::PHINode>(static_cast<const llvm::Value*>(node.second)) : nullptr;
    return phi && std::ranges::any_of(phi->blocks(), runs_by_choice);
  };
  return std::ranges::any_of(flow_.of(block)->controllers,
                             [&](const BasicBlock* test) { return finds({Kind::Decision, test}, data, is_chosen); });
}

void Slice::add_roots(const llvm::Function& function) {
  const bool running = running_.contains(&function);
  const Criteria wanted = memory_.checks_memory() && running ? memory_.constrained() : model::kEverything;
  for (const Instruction& instruction : llvm::instructions(function)) {
    if (!flow_.runs(instruction)) continue;
    Criteria criteria = wanted != 0 ? criteria_of_accesses(instruction, running) & wanted : 0;
    const Primitive* primitive = primitive_of(instruction);
    const Intrinsic kind = primitive ? primitive->kind : Intrinsic::Plain;
    const bool synchronizes =
        kind == Intrinsic::Sync || kind == Intrinsic::Await || kind == Intrinsic::Park || kind == Intrinsic::Spawn;
    const bool stops =
        kind == Intrinsic::Unsupported && llvm::isa<llvm::ConstantPointerNull>(instruction.getOperand(0));
    const bool endless = instruction.isTerminator() && flow_.of(*instruction.getParent())->endless;
    const bool idle = synchronizes && instruction.hasMetadata(kIdleLockMetadata);
    if (running && !idle && (synchronizes || stops || endless)) criteria |= model::kScheduling;
    if (running && idle && (!counts_ || counts_(instruction))) criteria |= model::kAssertions;
    if (running && llvm::isa<llvm::FenceInst>(instruction)) criteria |= model::kKept;
    if (running && is_failure_root(instruction)) {
      const bool on_memory = memory_.checks_memory() && primitive->memory_error;
      criteria |= model::kAssertions | (on_memory ? model::kLifetimes : 0);
      may_fail_on_memory_ = may_fail_on_memory_ || on_memory;
    }
    if (running && !counts_ && may_call_pure(instruction, points_to_, *this)) criteria |= model::kAssertions;
    if (criteria == 0) continue;
    mark(outside_summaries({Kind::Run, &instruction}), criteria);
    if (endless) mark(outside_summaries({Kind::Decision, instruction.getParent()}), criteria);
    if (primitive && is_summarized(llvm::cast<CallBase>(instruction))) continue;
    mark({Kind::Effects, &function}, criteria);
  }
}

bool Slice::keeps(const Instruction& instruction) const {
  const Primitive* primitive = primitive_of(instruction);
  if (!primitive) return of(instruction) != 0;
  // Unless it counts as a failure, the exception that follows takes its place.
  if (primitive->catchable) return (of(instruction) & model::kAssertions) != 0;
  // A path that is known to fail must not go on as if it had not.
  return of(instruction) != 0 || primitive->opcode == model::Opcode::Throw || primitive->opcode == model::Opcode::Fail;
}

std::vector<std::pair<const CallBase*, Criteria>> Slice::needed_summaries() const {
  std::vector<std::pair<const CallBase*, Criteria>> needed;
  for (const CallBase* call : needed_summaries_) needed.emplace_back(call, marks_.lookup({Kind::Summary, call}));
  return needed;
}

void Slice::mark(Node node, Criteria criteria) {
  Criteria& known = marks_[node];
  if ((criteria & ~known) == 0) return;
  if (known == 0 && node.first == Kind::Summary) needed_summaries_.push_back(static_cast<const CallBase*>(node.second));
  known |= criteria;
  open_.push_back(node);
}

void Slice::pass_arguments(const CallBase& call, const llvm::Argument& parameter) {
  const Criteria criteria = marks_.lookup({Kind::Value, &parameter});
  const llvm::Value* argument = argument_for(call, parameter);
  if (criteria != 0 && argument && of(call) != 0) mark(outside_summaries({Kind::Value, argument}), criteria);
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
    for (const Node& other : dependences(node)) mark(other, criteria);
  }
}

Criteria Slice::readers_of(const Place& place, std::int64_t size) const {
  Criteria criteria = 0;
  for (auto range = ranges_.lower_bound({Place::anywhere_in(place.object), 0});
       range != ranges_.end() && range->first.place.object == place.object; ++range) {
    if (overlap(place.offsets, size, range->first.place.offsets, range->first.size))
      criteria |= marks_.lookup({Kind::Range, &*range});
  }
  return criteria;
}

}  // namespace riffle::extractor
