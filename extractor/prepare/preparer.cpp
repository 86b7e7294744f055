#include "extractor/prepare/preparer.hpp"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/InstructionSimplify.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PassInstrumentation.h>
#include <llvm/Transforms/Scalar/SROA.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

#include "extractor/prepare/alternatives.hpp"
#include "extractor/prepare/coroutines.hpp"
#include "extractor/prepare/exceptions.hpp"
#include "extractor/prepare/frames.hpp"
#include "extractor/prepare/lifetimes.hpp"
#include "extractor/prepare/long_loops.hpp"
#include "extractor/prepare/marks.hpp"
#include "extractor/prepare/member_pointers.hpp"
#include "extractor/prepare/postponed_havocs.hpp"
#include "extractor/prepare/runtime_calls.hpp"
#include "extractor/prepare/thread_calls.hpp"
#include "extractor/prepare/vtable_stores.hpp"

namespace riffle::extractor {

using llvm::BasicBlock;
using llvm::CallBase;
using llvm::Instruction;

namespace {

// The points-to analysis does not tell one call of a function from another, so inlining is what keeps apart the
// objects that pass through the same helper. Library code is nearly all helpers, and gets the higher limit.
constexpr unsigned kMaxInlinedLibrary = 250;
constexpr unsigned kMaxInlinedUser = 60;
constexpr unsigned kMaxCallerSize = 20'000;
// An inlined instruction records every call that it came through, so a chain of any length would cost its square.
constexpr unsigned kMaxInlinedDepth = 64;

// The addresses of fields and arrays say what type an object has, and how far a pointer into it can go.
bool tells_of_types(const Instruction& instruction) {
  const auto* address = llvm::dyn_cast<llvm::GetElementPtrInst>(&instruction);
  return address && (address->getMetadata(kViewMetadata) || address->getSourceElementType()->isArrayTy());
}

// The decay of an array to a pointer tells the points-to analysis that arithmetic on it stays in the array. LLVM's
// inliner folds that step away, as it adds zero, and a write to a buffer could then be to any field around it. So for a
// member it is joined with the field's address. Short arrays are left alone: they are mostly room for one object.
void keep_buffer_bounds(llvm::Function& function) {
  constexpr std::uint64_t kMaxStorage = 64;
  for (Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    auto* decay = llvm::dyn_cast<llvm::GetElementPtrInst>(&instruction);
    const auto* array = decay ? llvm::dyn_cast<llvm::ArrayType>(decay->getSourceElementType()) : nullptr;
    if (!array || !array->getElementType()->isIntegerTy(8) || array->getNumElements() <= kMaxStorage ||
        decay->getNumIndices() != 2 || !decay->hasAllZeroIndices())
      continue;
    auto* field = llvm::dyn_cast<llvm::GetElementPtrInst>(decay->getPointerOperand());
    if (!field || !field->getSourceElementType()->isStructTy() || field->getResultElementType() != array) continue;
    llvm::SmallVector<llvm::Value*> indices(field->indices());
    indices.push_back(decay->getOperand(2));
    auto* joined =
        llvm::GetElementPtrInst::CreateInBounds(field->getSourceElementType(), field->getPointerOperand(), indices);
    joined->copyMetadata(*field);
    llvm::ReplaceInstWithInst(decay, joined);
  }
}

bool pure(const Instruction& instruction) {
  const Primitive* primitive = primitive_of(instruction);
  if (instruction.isLifetimeStartOrEnd()) return false;
  if (!primitive) return !llvm::isa<llvm::LoadInst>(instruction) && llvm::wouldInstructionBeTriviallyDead(&instruction);
  return (primitive->kind == Intrinsic::Plain && primitive->opcode != model::Opcode::Input) ||
         primitive->kind == Intrinsic::Unknown || primitive->kind == Intrinsic::Guess ||
         primitive->kind == Intrinsic::Allocate || primitive->kind == Intrinsic::Lend ||
         primitive->kind == Intrinsic::Relend;
}

llvm::Value* known_result(const Instruction& instruction, const llvm::DataLayout& layout) {
  const Primitive* primitive = primitive_of(instruction);
  if (primitive && primitive->opcode == model::Opcode::IsObject) {
    const llvm::Value* pointer = instruction.getOperand(0)->stripInBoundsOffsets();
    if (llvm::isa<llvm::AllocaInst, llvm::GlobalVariable>(pointer))
      return llvm::ConstantInt::get(instruction.getType(), 1);
  }
  if (tells_of_types(instruction) || llvm::isa<CallBase>(instruction)) return nullptr;
  // It must not take a signed overflow to be impossible, since the search lists each place where that matters.
  const llvm::SimplifyQuery query(layout, nullptr, nullptr, nullptr, nullptr, /*UseInstrInfo=*/false,
                                  /*CanUseUndef=*/false);
  return llvm::simplifyInstruction(const_cast<Instruction*>(&instruction), query);
}

/// As in `a + b < a`, which the inliner would fold.
bool tests_for_overflow(const llvm::ICmpInst& test) {
  return llvm::any_of(test.operands(), [&](const llvm::Use& operand) {
    const auto* sum = llvm::dyn_cast<llvm::OverflowingBinaryOperator>(operand.get());
    return sum && sum->hasNoSignedWrap() &&
           llvm::is_contained(sum->operand_values(), test.getOperand(1 - operand.getOperandNo()));
  });
}

// A condition that contradicts an earlier one, or that needs a signed overflow, is likely a mistake. Folding it would
// remove the code under it, and the output could then not say so. So it is hidden from the simplifier.
void keep_contradictions(llvm::Function& function) {
  for (Instruction& instruction : llvm::instructions(function)) {
    auto* test = llvm::dyn_cast<llvm::ICmpInst>(&instruction);
    if (!test || !test->getOperand(0)->getType()->isIntegerTy() ||
        (test->getDebugLoc() && test->getDebugLoc().getInlinedAt()) ||
        !(tests_for_overflow(*test) || llvm::isImpliedByDomCondition(test, test, function.getDataLayout())))
      continue;
    llvm::IRBuilder<> builder(test);
    test->setOperand(0, emit(builder, "opaque", test->getOperand(0)->getType(), {test->getOperand(0)}));
  }
}

// Some constants, such as a field's offset from a null pointer, become numbers only once the layout is known.
void fold_constants(llvm::Function& function) {
  for (Instruction& instruction : llvm::instructions(function)) {
    for (llvm::Use& operand : instruction.operands()) {
      const auto* constant = llvm::dyn_cast<llvm::ConstantExpr>(operand.get());
      if (constant && constant->getType()->isIntegerTy())
        operand.set(llvm::ConstantFoldConstant(constant, function.getDataLayout()));
    }
  }
}

void fold(llvm::Function& function) {
  fold_constants(function);
  for (bool changed = true; changed;) {
    changed = false;
    for (BasicBlock& block : function) {
      for (Instruction& instruction : llvm::make_early_inc_range(block)) {
        llvm::Value* simpler = instruction.use_empty() ? nullptr : known_result(instruction, function.getDataLayout());
        if (simpler && simpler != &instruction) instruction.replaceAllUsesWith(simpler);
        if (instruction.use_empty() && pure(instruction)) instruction.eraseFromParent();
      }
      changed = llvm::ConstantFoldTerminator(&block) || changed;
    }
    if (changed) llvm::EliminateUnreachableBlocks(function);
  }
  llvm::EliminateUnreachableBlocks(function);
  for (BasicBlock& block : llvm::make_early_inc_range(function)) llvm::MergeBlockIntoPredecessor(&block);
}

bool only_reads(const llvm::Function& function) {
  return !function.getReturnType()->isVoidTy() &&
         llvm::all_of(llvm::instructions(function), [](const Instruction& one) {
           return pure(one) || llvm::isa<llvm::LoadInst, llvm::BranchInst, llvm::SwitchInst, llvm::ReturnInst>(one);
         });
}

bool has_locals(const llvm::Function& function) {
  return llvm::any_of(function.getEntryBlock(), llvm::IsaPred<llvm::AllocaInst>);
}

bool reads_variadic_arguments(const llvm::Function& function) {
  return std::ranges::any_of(llvm::instructions(function),
                             [](const Instruction& instruction) { return llvm::isa<llvm::VAStartInst>(instruction); });
}

// A call that may throw is a branch, so it must be the last thing in its block. Gives the number of new branches.
unsigned end_blocks_at_calls(llvm::Function& function) {
  std::vector<Instruction*> calls;
  for (Instruction& instruction : llvm::instructions(function)) {
    const Primitive* primitive = primitive_of(instruction);
    const bool throws =
        !primitive || primitive->opcode == model::Opcode::Throw || primitive->opcode == model::Opcode::MayThrow;
    if (llvm::isa<llvm::CallInst>(instruction) && !llvm::isa<llvm::IntrinsicInst>(instruction) && throws)
      calls.push_back(&instruction);
  }
  for (Instruction* call : llvm::reverse(calls)) call->getParent()->splitBasicBlock(call->getNextNode());
  return static_cast<unsigned>(calls.size());
}

}  // namespace

Preparer::Preparer(Program& program, Synthesizer& synthesizer, Stubs& stubs)
    : program_(program), synthesizer_(synthesizer), stubs_(stubs) {
  install_replacements(program.module);
  mark_runtime_variables(program);
  lower_frames(program);
  simplify_member_calls(program.module);
  analyses_.registerPass([] { return llvm::DominatorTreeAnalysis(); });
  analyses_.registerPass([] { return llvm::AssumptionAnalysis(); });
  analyses_.registerPass([] { return llvm::TargetIRAnalysis(); });
  analyses_.registerPass([] { return llvm::PassInstrumentationAnalysis(); });
}

void Preparer::simplify(llvm::Function& function) {
  if (has_locals(function)) {
    if (states_[&function].user) mark_holders(function);
    if (program_.checks_memory()) drop_marks_of_private_locals(function);
    llvm::SROAPass(llvm::SROAOptions::PreserveCFG).run(function, analyses_);
    analyses_.clear();
  }
  resolve_buffer_sizes(function);
  if (states_[&function].user) keep_contradictions(function);
  fold(function);
}

// Callees are finished before their callers, depth first. The stack is not the machine's, since calls can nest deeply.
void Preparer::prepare(llvm::Function& function) {
  if (states_[&function].started) return;
  for (std::vector<Caller> stack{start(function)}; !stack.empty();) {
    Caller& caller = stack.back();
    if (caller.next == caller.calls.size()) {
      finish(caller);
      stack.pop_back();
      continue;
    }
    auto* call = llvm::dyn_cast_or_null<CallBase>(static_cast<llvm::Value*>(caller.calls[caller.next]));
    auto* callee = call ? const_cast<llvm::Function*>(direct_callee(*call)) : nullptr;
    if (callee && !states_[callee].started) {
      stack.push_back(start(*callee));
      continue;
    }
    if (callee) try_to_inline(caller, *call);
    ++caller.next;
  }
}

void Preparer::try_to_inline(Caller& caller, CallBase& call) {
  const llvm::Function& callee = *direct_callee(call);
  const State& inner = states_[&callee];
  State& outer = states_[caller.function];
  if (callee.isVarArg() && (!inner.had_body || reads_variadic_arguments(callee))) {
    stubs_.hand_variadic_arguments(call);
    caller.changed = true;
  }
  if (!inner.inlinable || outer.size > kMaxCallerSize || call.getCalledFunction() != &callee ||
      call.getAttributes().hasFnAttr(llvm::Attribute::NoInline))
    return;
  llvm::InlineFunctionInfo info;
  if (!llvm::InlineFunction(call, info, false, nullptr, /*InsertLifetime=*/false).isSuccess()) return;
  separate_postponed_havocs(synthesizer_, info.InlinedCallSites);
  caller.changed = true;
  outer.size += inner.size;
  outer.depth = std::max(outer.depth, inner.depth + 1);
  outer.sources.insert(inner.sources.begin(), inner.sources.end());
}

Preparer::Caller Preparer::start(llvm::Function& function) {
  State& state = states_[&function];
  state.started = true;
  program_.representations.before_definition(program_, function);
  state.had_body = !function.isDeclaration();

  stubs_.define(function);
  program_.representations.after_definition(program_, function);
  const Function* described = program_.described(function);
  state.user = described && described->user && state.had_body;
  if (state.user) state.sources.insert(described->key);
  if (described && described->name == "__riffle::run_at_once") function.addFnAttr(kStartsTask);
  if (described && described->name == "__riffle::wait_for_turn")
    program_.bindings.may_idle.insert(function.getName().str());
  if (!program_.checks_memory()) drop_scopes(function);
  const bool coroutine = function.isPresplitCoroutine();
  if (coroutine) split_coroutine(program_, function);
  start_eager_coroutines(program_, function);
  mark_virtual_calls(function);
  if (state.user) unset_locals(program_, function);
  if (state.user) retire_at_handler(program_, function);
  if (program_.checks_memory()) free_after_virtual_deletes(program_, function);
  if (program_.checks_memory() && state.user) mark_lives(program_, function, coroutine);
  if (program_.checks_memory() && state.user && described->role == Function::Role::Destructor)
    skip_idle_vtable_stores(function);
  if (program_.checks_memory() && !state.user && state.had_body) {
    check_visited_alternatives(program_, function);
    reset_after_destructor(program_, function);
  }
  if (program_.checks_memory() && state.had_body && described && described->alternative &&
      !program_.representations.modelled(described->alternative->group))
    mark_special_member(program_, function);
  if (program_.checks_memory() && !state.had_body) mark_bookkeeping(function);
  rewrite_runtime_calls(program_, function);
  keep_buffer_bounds(function);
  mark_tested_assertions(function);
  simplify(function);
  if (state.user) widen_long_loops(program_, function);

  Caller caller{&function};
  for (Instruction& instruction : llvm::instructions(function)) {
    ++state.size;
    const auto* call = llvm::dyn_cast<CallBase>(&instruction);
    const llvm::Function* callee = call ? direct_callee(*call) : nullptr;
    if (callee && !callee->isIntrinsic() && !primitive_of(*call) && !call->getMetadata(kDeferredMetadata))
      caller.calls.emplace_back(&instruction);
  }
  return caller;
}

void Preparer::finish(const Caller& caller) {
  llvm::Function& function = *caller.function;
  State& state = states_[&function];
  resolve_buffer_sizes(function);
  simplify(function);
  // Folding can free more locals, whose address only a branch that is now gone had taken.
  if (caller.changed || has_locals(function)) simplify(function);
  if (state.user) check_awaiter(program_, function);
  resolve_caught_exceptions(function);
  state.size = llvm::count_if(llvm::instructions(function), [](const Instruction& one) {
    return !is_mark(one) && !one.isLifetimeStartOrEnd() && !is(one, Intrinsic::OnDemand) && !forgets_errno(one);
  });
  if (program_.checks_memory()) end_locals(program_, function);
  state.size += end_blocks_at_calls(function);
  // The machine looks for these functions among a thread's frames.
  const bool needs_frame =
      function.hasFnAttribute(kStartsTask) || program_.bindings.may_idle.contains(function.getName().str());
  state.inlinable = state.size <= (state.user ? kMaxInlinedUser : kMaxInlinedLibrary) &&
                    state.depth < kMaxInlinedDepth && !(function.isVarArg() && reads_variadic_arguments(function)) &&
                    !needs_frame && !function.hasFnAttribute(kNeverInlined);
  if (state.inlinable) return;
  // A model keeps a helper out of line so that its callers stay small. If it only reads, as one that spells out a
  // string does, each function gets its own copy: otherwise its result would depend on every buffer in the program.
  llvm::DenseMap<llvm::Function*, llvm::Function*> copies;
  for (Instruction& instruction : llvm::instructions(function)) {
    auto* call = llvm::dyn_cast<CallBase>(&instruction);
    llvm::Function* callee =
        call && call->getAttributes().hasFnAttr(llvm::Attribute::NoInline) ? call->getCalledFunction() : nullptr;
    if (!callee || !states_[callee].inlinable || states_[callee].user || !only_reads(*callee)) continue;
    llvm::Function*& copy = copies[callee];
    if (llvm::ValueToValueMapTy values; !copy) {
      copy = llvm::CloneFunction(callee, values);
      states_[copy] = states_[callee];
    }
    call->setCalledFunction(copy);
  }
}

}  // namespace riffle::extractor
