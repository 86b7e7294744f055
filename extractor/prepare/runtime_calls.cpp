#include "extractor/prepare/runtime_calls.hpp"

#include <fmt/core.h>
#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

#include "extractor/prepare/coroutines.hpp"
#include "extractor/prepare/workshop.hpp"

namespace riffle::extractor {

using llvm::CallBase;
using llvm::Value;

namespace {

constexpr llvm::StringLiteral kReplacementPrefix = "__riffle_model_";

bool allocates(llvm::StringRef name) {
  static const llvm::StringSet<> kNames{"malloc", "calloc", "aligned_alloc", "__cxa_allocate_exception"};
  return kNames.contains(name) ||
         ((name.starts_with("_Znwm") || name.starts_with("_Znam")) && !name.contains("Pv") && !name.contains("riffle"));
}

bool does_nothing(llvm::StringRef name) {
  static const llvm::StringSet<> kNames{"free",        "__cxa_free_exception", "__cxa_end_catch", "__cxa_atexit",
                                        "sched_yield", "thrd_yield",           "pthread_yield"};
  return kNames.contains(name) || name.starts_with("_ZdlPv") || name.starts_with("_ZdaPv");
}

/// The type that one of the libraries' `__throw_*` helpers throws; empty where that means running out of memory.
std::optional<std::string> thrown_by(llvm::StringRef name) {
  if (!name.consume_front("std::__throw_")) return std::nullopt;
  if (name.contains("length") || name.contains("alloc")) return "";
  return fmt::format("St{}{}", name.size(), name.str());
}

class Rewriter {
 public:
  Rewriter(Program& program, llvm::Function& function) : program_(program), function_(function) {
    const Function* described = program.described(function);
    user_ = described && described->user;
  }

  void run() {
    copy_by_value_parameters();
    std::vector<llvm::Instruction*> all;
    for (llvm::Instruction& instruction : llvm::instructions(function_)) all.push_back(&instruction);
    for (llvm::Instruction* instruction : all) {
      if (auto* pad = llvm::dyn_cast<llvm::LandingPadInst>(instruction)) mark(*pad);
    }
    for (llvm::Instruction* instruction : all) {
      if (auto* call = llvm::dyn_cast<CallBase>(instruction)) {
        rewrite(*call);
      } else if (user_ && instruction->isIntDivRem() && !llvm::isa<llvm::Constant>(instruction->getOperand(1))) {
        check_divisor(*instruction);
      } else if (const llvm::StringRef type = text_of(*instruction, kViewMetadata);
                 !type.empty() && holds_cell(type.str())) {
        Builder builder(program_, instruction);
        set_text(*emit(builder, "view", nullptr, {instruction->getOperand(0)}), kViewMetadata, type);
      }
    }
  }

 private:
  bool holds_cell(const TypeKey& type) const {
    return std::ranges::any_of(program_.bindings.cells, [&](const BoundCell& cell) {
      return std::ranges::count(cell.homes, type, &Home::owner) != 0;
    });
  }

  void copy_by_value_parameters() {
    Builder builder(program_, &*function_.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    for (llvm::Argument& parameter : function_.args()) {
      if (!parameter.hasByValAttr()) continue;
      const auto size =
          static_cast<std::int64_t>(program_.module.getDataLayout().getTypeAllocSize(parameter.getParamByValType()));
      Value* copy = builder.scratch(size);
      parameter.replaceAllUsesWith(copy);
      builder.CreateMemCpy(copy, llvm::Align(1), &parameter, llvm::Align(1), size);
    }
  }

  // A typed clause is entered where its test succeeds.
  bool is_written_catch_all(const llvm::BasicBlock& block) const {
    if (!block.getName().starts_with("catch") || block.getName().starts_with("catch.")) return false;
    return !tells_promise(program_, block) && llvm::none_of(llvm::predecessors(&block), [&](const auto* from) {
      return from->getTerminator()->getNumSuccessors() == 2 && from->getTerminator()->getSuccessor(0) == &block;
    });
  }

  // Inlining appends the clauses of outer pads, so the first marker is the innermost.
  void mark(llvm::LandingPadInst& pad) {
    if (pad.getNumClauses() == 0) return;
    const auto add = [&](const char* marker) {
      pad.addClause(program_.module.getOrInsertGlobal(marker, pad.getType()->getStructElementType(1)));
    };
    if (pad.getParent()->getName().starts_with("terminate.lpad")) return add(kNoThrowMarker);
    if (!user_ || ends_coroutine(program_, pad)) return;
    const bool takes_all = pad.getClause(pad.getNumClauses() - 1)->isNullValue();
    add(kTryMarker);
    if (takes_all && llvm::any_of(llvm::depth_first(pad.getParent()),
                                  [&](const llvm::BasicBlock* block) { return is_written_catch_all(*block); }))
      add(kCatchAllMarker);
  }

  void check_divisor(llvm::Instruction& division) {
    Builder builder(program_, &division);
    llvm::Instruction* end =
        llvm::SplitBlockAndInsertIfThen(builder.CreateIsNull(division.getOperand(1)), &division, /*Unreachable=*/true);
    builder.SetInsertPoint(end);
    emit(builder, "misuse", nullptr, {builder.CreateGlobalString("a division is by zero")});
  }

  static void replace(CallBase& call, Value* result) {
    CallBase* plain = &call;
    if (auto* invoke = llvm::dyn_cast<llvm::InvokeInst>(&call)) plain = llvm::changeToCall(invoke);
    if (!plain->getType()->isVoidTy())
      plain->replaceAllUsesWith(result ? result : llvm::Constant::getNullValue(plain->getType()));
    plain->eraseFromParent();
  }

  /// Keeps the call's place in exception handling.
  void throw_instead(CallBase& call, std::string_view primitive, llvm::ArrayRef<Value*> arguments) {
    Builder builder(program_, &call);
    llvm::CallInst* thrown = emit(builder, primitive, nullptr, arguments);
    if (auto* invoke = llvm::dyn_cast<llvm::InvokeInst>(&call)) {
      builder.CreateInvoke({thrown->getFunctionType(), thrown->getCalledOperand()}, invoke->getNormalDest(),
                           invoke->getUnwindDest(), arguments);
      thrown->eraseFromParent();
    }
    call.eraseFromParent();
  }

  void throw_named(CallBase& call, llvm::StringRef type) {
    Builder builder(program_, &call);
    throw_instead(call, "throw",
                  {builder.allocate(), program_.module.getOrInsertGlobal(("_ZTI" + type).str(), builder.getPtrTy())});
  }

  void fail(CallBase& call, std::string_view primitive, const std::string& message) {
    Builder builder(program_, &call);
    emit(builder, primitive, nullptr, {builder.CreateGlobalString(message)});
    replace(call, nullptr);
  }

  void rewrite_assembly(CallBase& call) {
    Builder builder(program_, &call);
    const auto* assembly = llvm::cast<llvm::InlineAsm>(call.getCalledOperand());
    const llvm::StringRef text = llvm::StringRef(assembly->getAsmString()).trim();
    const bool idle = text.empty() || text == "pause" || text == "nop" || text == "yield" ||
                      text.starts_with("rep; nop") || text.starts_with("rdtsc");
    if (text == "mfence") {
      builder.CreateFence(llvm::AtomicOrdering::SequentiallyConsistent);
    } else if (!idle) {
      // Text with no operands can only work on symbols that it names itself.
      if (call.arg_empty() || assembly->getConstraintString().find("~{memory}") != std::string::npos)
        builder.unsupported(builder.null(), "inline assembly");
      for (Value* operand : call.args()) {
        if (operand->getType()->isPointerTy()) builder.unsupported(operand, "inline assembly");
      }
    }
    replace(call,
            call.getType()->isVoidTy() ? nullptr : builder.unknown(call.getType(), "a result of inline assembly"));
  }

  Value* expand_with_overflow(Builder& builder, llvm::WithOverflowInst& call) {
    Value* left = call.getLHS();
    Value* right = call.getRHS();
    Value* result = builder.CreateBinOp(call.getBinaryOp(), left, right);
    Value* overflows = nullptr;
    if (call.getBinaryOp() == llvm::Instruction::Mul) {
      Value* divisor =
          builder.CreateSelect(builder.CreateIsNull(right), llvm::ConstantInt::get(right->getType(), 1), right);
      Value* back = call.isSigned() ? builder.CreateSDiv(result, divisor) : builder.CreateUDiv(result, divisor);
      overflows = builder.CreateAnd(builder.CreateIsNotNull(right), builder.CreateICmpNE(back, left));
    } else if (!call.isSigned()) {
      overflows = call.getBinaryOp() == llvm::Instruction::Add ? builder.CreateICmpULT(result, left)
                                                               : builder.CreateICmpULT(left, right);
    } else {
      Value* shrinks = call.getBinaryOp() == llvm::Instruction::Add
                           ? builder.CreateIsNeg(right)
                           : builder.CreateICmpSGT(right, llvm::Constant::getNullValue(right->getType()));
      overflows = builder.CreateXor(shrinks, builder.CreateICmpSLT(result, left));
    }
    return builder.CreateInsertValue(builder.CreateInsertValue(llvm::PoisonValue::get(call.getType()), result, 0),
                                     overflows, 1);
  }

  void rewrite_intrinsic(llvm::IntrinsicInst& call) {
    Builder builder(program_, &call);
    Value* first = call.arg_empty() ? nullptr : call.getArgOperand(0);
    if (auto* checked = llvm::dyn_cast<llvm::WithOverflowInst>(&call))
      return replace(call, expand_with_overflow(builder, *checked));
    switch (call.getIntrinsicID()) {
      case llvm::Intrinsic::expect:
      case llvm::Intrinsic::expect_with_probability:
      case llvm::Intrinsic::launder_invariant_group:
      case llvm::Intrinsic::ptr_annotation: return replace(call, first);
      case llvm::Intrinsic::objectsize: return replace(call, llvm::Constant::getAllOnesValue(call.getType()));
      case llvm::Intrinsic::abs:
        return replace(call, builder.CreateSelect(builder.CreateIsNeg(first), builder.CreateNeg(first), first));
      case llvm::Intrinsic::fabs:
        return replace(call,
                       builder.CreateSelect(builder.CreateFCmpOLT(first, llvm::Constant::getNullValue(call.getType())),
                                            builder.CreateFNeg(first), first));
      case llvm::Intrinsic::fmuladd:
        return replace(call,
                       builder.CreateFAdd(builder.CreateFMul(first, call.getArgOperand(1)), call.getArgOperand(2)));
      case llvm::Intrinsic::trap:
        if (user_) return fail(call, "assertion", "the program traps");
        return replace(call, nullptr);
      case llvm::Intrinsic::is_constant:
      case llvm::Intrinsic::prefetch:
      case llvm::Intrinsic::stacksave:
      case llvm::Intrinsic::stackrestore:
      case llvm::Intrinsic::vaend: return replace(call, nullptr);
      default:
        if (call.isAssumeLikeIntrinsic()) replace(call, nullptr);
    }
  }

  bool rewrite_primitive(CallBase& call, const Primitive& primitive) {
    Builder builder(program_, &call);
    llvm::StringRef text;
    switch (primitive.kind) {
      case Intrinsic::Timeouts: replace(call, builder.getInt32(program_.spec.no_timeouts ? 0 : 1)); return true;
      case Intrinsic::Keys: replace(call, builder.getInt32(program_.bindings.keys)); return true;
      case Intrinsic::ThrowNamed:
        llvm::getConstantStringInfo(call.getArgOperand(0), text);
        throw_named(call, text);
        return true;
      default: return false;
    }
  }

  void rewrite(CallBase& call) {
    for (unsigned index = 0; index < call.arg_size(); ++index) call.removeParamAttr(index, llvm::Attribute::ByVal);
    if (call.isInlineAsm()) return rewrite_assembly(call);
    if (llvm::isa<llvm::InvokeInst>(call) && call.getIntrinsicID() != 0)
      return rewrite(*llvm::changeToCall(llvm::cast<llvm::InvokeInst>(&call)));
    if (auto* intrinsic = llvm::dyn_cast<llvm::IntrinsicInst>(&call)) return rewrite_intrinsic(*intrinsic);
    if (const Primitive* primitive = primitive_of(call)) return static_cast<void>(rewrite_primitive(call, *primitive));
    const llvm::Function* callee = direct_callee(call);
    const llvm::StringRef name = callee ? callee->getName() : "";
    if (!callee || program_.bindings.replaced.contains(name.str())) return;
    const Function* described = program_.described(*callee);
    Builder builder(program_, &call);
    if (allocates(name)) return replace(call, builder.allocate());
    if (does_nothing(name)) return replace(call, nullptr);
    if (described && described->user && !callee->isDeclaration()) return;
    if ((name.starts_with("__kmpc_") && name != "__kmpc_global_thread_num") || name.starts_with("omp_"))
      builder.unsupported(builder.null(), "OpenMP");
    if (name == "__cxa_throw") return throw_instead(call, "throw", {call.getArgOperand(0), call.getArgOperand(1)});
    if (name == "__cxa_rethrow")
      return throw_instead(call, "rethrow", {emit(builder, "caught", builder.getPtrTy(), {})});
    if (name == "__cxa_begin_catch")
      return replace(call, emit(builder, "begin_catch", builder.getPtrTy(), {call.getArgOperand(0)}));
    if (name == "__cxa_get_exception_ptr") return replace(call, call.getArgOperand(0));
    if (name == "__cxa_thread_atexit") {
      program_.outside.push_back({"The end of a thread, which destroys this thread_local,", false});
      emit(builder, "probe", nullptr,
           {builder.getInt64(program_.outside.size() - 1), call.getArgOperand(0), call.getArgOperand(1)});
      return replace(call, nullptr);
    }
    if (name == "__cxa_bad_cast") return throw_named(call, "St8bad_cast");
    if (name == "_ZSt9terminatev" || name == "__clang_call_terminate")
      return fail(call, "terminate", "std::terminate is reached");
    if (name == "exit" || name == "_exit" || name == "_Exit" || name == "quick_exit")
      return replace(call, emit(builder, "exit", nullptr, {}));
    if (name == "longjmp" || name == "siglongjmp" || name == "fork" || name == "swapcontext" || name == "syscall") {
      if (name != "syscall" || call.arg_size() > 1) builder.unsupported(builder.null(), name);
    } else if (name == "__assert_fail" || name == "abort") {
      llvm::StringRef condition;
      if (!user_) return replace(call, nullptr);
      fail(call, "assertion",
           name != "abort" && llvm::getConstantStringInfo(call.getArgOperand(0), condition)
               ? fmt::format("assert({}) fails", condition.str())
               : "the program aborts");
    } else if (const std::optional<std::string> type =
                   described && callee->isDeclaration() ? thrown_by(described->name) : std::nullopt) {
      type->empty() ? replace(call, nullptr) : throw_named(call, *type);
    }
  }

  Program& program_;
  llvm::Function& function_;
  bool user_ = false;
};

std::optional<std::int64_t> visible_size(const Value* pointer, const llvm::DataLayout& layout) {
  llvm::Type* type = nullptr;
  if (const auto* local = llvm::dyn_cast<llvm::AllocaInst>(pointer); local && !local->isArrayAllocation())
    type = local->getAllocatedType();
  if (const auto* global = llvm::dyn_cast<llvm::GlobalVariable>(pointer)) type = global->getValueType();
  if (const auto* address = llvm::dyn_cast<llvm::GEPOperator>(pointer)) {
    if (address->getNumIndices() == 1)
      return address->hasAllConstantIndices() ? std::nullopt : visible_size(address->getPointerOperand(), layout);
    type = address->getSourceElementType()->isArrayTy() ? address->getSourceElementType()
                                                        : address->getResultElementType();
    llvm::APInt skipped(64, 0);
    if (type->isArrayTy() && type == address->getSourceElementType() &&
        address->accumulateConstantOffset(layout, skipped)) {
      return static_cast<std::int64_t>(layout.getTypeAllocSize(type)) - skipped.getSExtValue();
    }
  }
  return type && type->isSized() ? std::optional<std::int64_t>(layout.getTypeAllocSize(type)) : std::nullopt;
}

}  // namespace

void install_replacements(llvm::Module& module) {
  for (llvm::Function& model : module) {
    llvm::StringRef name = model.getName();
    llvm::Function* original = name.consume_front(kReplacementPrefix) ? module.getFunction(name) : nullptr;
    if (original && !original->isStrongDefinitionForLinker()) original->replaceAllUsesWith(&model);
  }
}

void rewrite_runtime_calls(Program& program, llvm::Function& function) { Rewriter(program, function).run(); }

void resolve_caught_exceptions(llvm::Function& function) {
  std::vector<llvm::Instruction*> uses;
  std::vector<llvm::Instruction*> catches;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    if (is(instruction, Intrinsic::Caught)) uses.push_back(&instruction);
    if (is(instruction, Intrinsic::BeginCatch)) catches.push_back(&instruction);
  }
  if (uses.empty() || catches.empty()) return;
  const llvm::DominatorTree dominators(function);
  for (llvm::Instruction* use : uses) {
    llvm::Instruction* nearest = nullptr;
    for (llvm::Instruction* begin : catches) {
      if (dominators.dominates(begin, use) && (!nearest || dominators.dominates(nearest, begin))) nearest = begin;
    }
    if (!nearest) continue;
    use->replaceAllUsesWith(nearest);
    use->eraseFromParent();
  }
}

void resolve_buffer_sizes(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    if (!is(instruction, Intrinsic::Forget) && !is(instruction, Intrinsic::Hand)) continue;
    auto& call = llvm::cast<CallBase>(instruction);
    const unsigned size = call.arg_size() - 1;
    if (constant_argument(call, size) > 0) continue;
    if (const std::optional<std::int64_t> found = visible_size(call.getArgOperand(size - 1), function.getDataLayout());
        found > 0) {
      call.setArgOperand(size, llvm::ConstantInt::get(call.getArgOperand(size)->getType(), *found));
    }
  }
}

}  // namespace riffle::extractor
