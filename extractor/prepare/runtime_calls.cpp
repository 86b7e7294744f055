#include "extractor/prepare/runtime_calls.hpp"

#include <fmt/core.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

#include "extractor/prepare/exceptions.hpp"
#include "extractor/prepare/lifetimes.hpp"
#include "extractor/prepare/rewriting.hpp"
#include "extractor/prepare/thread_calls.hpp"

namespace riffle::extractor {

using llvm::CallBase;
using llvm::Value;

namespace {

const model::Assumed kNothingAtExit{
    "The end of the program",
    "The run ends at exit, or when main returns: the destructors of static objects and atexit's functions do not run."};
const model::Assumed kFreshMemory{"Addresses",
                                  "Memory from new, malloc or realloc starts as zeros. Only for memory-safe and "
                                  "data-race-free does realloc move a block."};
const model::Assumed kNoReuse{"Addresses",
                              "The address of a freed object is never given to another, so no pointer suffers ABA."};
const model::Assumed kBufferFilledEarly{
    "Calls", "What Asio reads into a buffer is there from the call of {function} on, and is not written again later."};

const model::Wider kWeakSymbol{"Build", "{name} is weak and has no definition here, so it may be missing."};

bool is_new(llvm::StringRef name) {
  return (name.starts_with("_Znwm") || name.starts_with("_Znam")) && !name.contains("Pv") && !name.contains("riffle");
}

bool is_delete(llvm::StringRef name) { return name.starts_with("_ZdlPv") || name.starts_with("_ZdaPv"); }

bool allocates(llvm::StringRef name) {
  static const llvm::StringSet<> kNames{"malloc", "calloc", "aligned_alloc", "memalign", "valloc", "pvalloc"};
  return kNames.contains(name) || is_new(name);
}

bool does_nothing(llvm::StringRef name) {
  static const llvm::StringSet<> kNames{"free", "__cxa_atexit", "atexit", "at_quick_exit", "on_exit", "sched_yield"};
  return kNames.contains(name) || is_delete(name);
}

/// The ways in which the C and C++ libraries give up.
bool aborts(llvm::StringRef name) {
  static const llvm::StringSet<> kNames{"abort", "__assert", "__assert_perror_fail", "__cxa_pure_virtual"};
  return kNames.contains(name) || name.contains("__glibcxx_assert_fail") || name.contains("__libcpp_verbose_abort");
}

/// As what glog's CHECK and GLib's g_assert end in. Without this, the runs that get there would be left out.
bool reports_failure(const llvm::Function& function, const Function& described) {
  const auto is_in_name = [&](const char* word) { return llvm::StringRef(described.name).contains_insensitive(word); };
  return described.library && function.doesNotReturn() && !described.may_throw &&
         std::ranges::any_of(std::array{"assert", "abort", "fatal", "panic", "fail", "crash"}, is_in_name);
}

/// The form of `new` or `delete` that the library's own definition of this one calls; empty for the basic forms.
std::string simpler_form(llvm::StringRef name) {
  if (name.consume_back("RKSt9nothrow_t")) return name.str();
  if (name.drop_front(4).starts_with("Pvm")) return (name.take_front(6) + name.drop_front(7)).str();
  if (name.consume_front("_Zna")) return ("_Znw" + name).str();
  return name.consume_front("_Zda") ? ("_Zdl" + name).str() : "";
}

// The standard libraries order their reference counts correctly, so those accesses are made sequentially consistent.
// That spares the weak-memory check, which turns the search's reductions off. `use_count` stays relaxed.
bool counts_references(llvm::StringRef name) {
  return !name.contains("use_count") &&
         std::ranges::any_of(std::array{"std::_Sp_counted_base", "__gnu_cxx::__exchange_and_add",
                                        "__gnu_cxx::__atomic_add", "std::__libcpp_atomic_refcount_"},
                             [&](const char* start) { return name.starts_with(start); });
}

/// Whether a standard function divides by a number that its caller gives it.
bool divides_for_caller(llvm::StringRef name) {
  return std::ranges::any_of(std::array{"std::chrono::", "std::divides<", "std::modulus<"},
                             [&](const char* start) { return name.starts_with(start); });
}

bool makes_mutable_buffer(const Catalog& catalog, const Function& function) {
  const llvm::StringRef name = function.name;
  if (!name.contains("asio::") || !function.has_signature) return false;
  return name.ends_with("::dynamic_buffer") || name.ends_with("::mutable_buffer") ||
         (name.ends_with("::buffer") && llvm::StringRef(catalog.type(function.result).name).contains("mutable_buffer"));
}

void make_sequential(llvm::Instruction& instruction) {
  constexpr auto kSequential = llvm::AtomicOrdering::SequentiallyConsistent;
  if (auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction); load && load->isAtomic())
    load->setOrdering(kSequential);
  if (auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction)) update->setOrdering(kSequential);
  if (auto* exchange = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&instruction)) {
    exchange->setSuccessOrdering(kSequential);
    exchange->setFailureOrdering(kSequential);
  }
}

class Rewriter {
 public:
  Rewriter(Program& program, llvm::Function& function) : program_(program), function_(function) {
    const Function* described = program.described(function);
    user_ = described && described->user;
    checks_divisors_ = user_ || (described && divides_for_caller(described->name));
    counts_references_ = described && counts_references(described->name);
  }

  void run() {
    copy_by_value_parameters();
    if (function_.getName() == "main") note_exit();
    rewrite_thread_calls(program_, function_);
    rewrite_exceptions(program_, function_);
    for (llvm::Instruction* instruction : instructions_of(function_)) {
      if (user_) check_linkers_symbols(*instruction);
      if (counts_references_) make_sequential(*instruction);
      if (auto* call = llvm::dyn_cast<CallBase>(instruction)) {
        rewrite(*call);
      } else if (checks_divisors_ && instruction->isIntDivRem() &&
                 !llvm::isa<llvm::Constant>(instruction->getOperand(1))) {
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

  /// Those whose meaning the linker or the loader settles.
  void check_linkers_symbols(llvm::Instruction& instruction) {
    if (llvm::isa<llvm::PHINode>(instruction) || instruction.isEHPad()) return;
    for (llvm::Use& operand : instruction.operands()) {
      auto* symbol = llvm::dyn_cast<llvm::GlobalValue>(operand.get());
      if (!symbol) continue;
      Builder builder(program_, &instruction);
      if (llvm::isa<llvm::GlobalIFunc>(symbol)) builder.unsupported(builder.null(), "an ifunc");
      if (symbol->isDeclaration() && symbol->getName().starts_with("__start_"))
        builder.unsupported(builder.null(), "a table that the linker gathers in a section");
      if (!symbol->hasExternalWeakLinkage() || !llvm::isa<llvm::ICmpInst>(instruction)) continue;
      const std::string name = llvm::demangle(symbol->getName());
      Value* missing = builder.unknown(builder.getInt1Ty(), {.name = "whether " + name + " is missing",
                                                             .domain = model::Domain::between(0, 1),
                                                             .doubt = kWeakSymbol.sentence(name)});
      operand.set(builder.CreateSelect(missing, builder.null(), symbol));
    }
  }

  void copy_by_value_parameters() {
    Builder builder(program_, &*function_.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    for (llvm::Argument& parameter : function_.args()) {
      if (!parameter.hasByValAttr()) continue;
      const auto size =
          static_cast<std::int64_t>(program_.module.getDataLayout().getTypeAllocSize(parameter.getParamByValType()));
      Value* copy = builder.scratch(size);
      if (user_ && program_.checks_memory()) mark_own_local(*llvm::cast<llvm::Instruction>(copy));
      parameter.replaceAllUsesWith(copy);
      builder.CreateMemCpy(copy, llvm::Align(1), &parameter, llvm::Align(1), size);
    }
  }

  void check_divisor(llvm::Instruction& division) {
    Builder builder(program_, &division);
    llvm::Instruction* end =
        llvm::SplitBlockAndInsertIfThen(builder.CreateIsNull(division.getOperand(1)), &division, /*Unreachable=*/true);
    builder.SetInsertPoint(end);
    emit(builder, "misuse", nullptr, {builder.CreateGlobalString("a division is by zero")});
  }

  void fail(CallBase& call, std::string_view primitive, const std::string& message) {
    Builder builder(program_, &call);
    emit(builder, primitive, nullptr, {builder.CreateGlobalString(message)});
    replace_call(call, nullptr);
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
    replace_call(call,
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
      if (call.isSigned()) {
        // The least value times -1 wraps to itself, and so does the division.
        Value* least = builder.getInt(llvm::APInt::getSignedMinValue(left->getType()->getIntegerBitWidth()));
        Value* negates = builder.CreateICmpEQ(right, llvm::Constant::getAllOnesValue(right->getType()));
        overflows = builder.CreateOr(overflows, builder.CreateAnd(negates, builder.CreateICmpEQ(left, least)));
      }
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
      return replace_call(call, expand_with_overflow(builder, *checked));
    switch (call.getIntrinsicID()) {
      case llvm::Intrinsic::x86_sse2_mfence:
        builder.CreateFence(llvm::AtomicOrdering::SequentiallyConsistent);
        return replace_call(call, nullptr);
      case llvm::Intrinsic::expect:
      case llvm::Intrinsic::expect_with_probability:
      case llvm::Intrinsic::launder_invariant_group:
      case llvm::Intrinsic::ptr_annotation: return replace_call(call, first);
      case llvm::Intrinsic::objectsize: return replace_call(call, llvm::Constant::getAllOnesValue(call.getType()));
      case llvm::Intrinsic::abs:
        return replace_call(call, builder.CreateSelect(builder.CreateIsNeg(first), builder.CreateNeg(first), first));
      case llvm::Intrinsic::fabs: {
        // Subtracting, unlike negating, makes both zeros positive.
        Value* zero = llvm::Constant::getNullValue(call.getType());
        return replace_call(
            call, builder.CreateSelect(builder.CreateFCmpOLE(first, zero), builder.CreateFSub(zero, first), first));
      }
      case llvm::Intrinsic::fmuladd:
        return replace_call(
            call, builder.CreateFAdd(builder.CreateFMul(first, call.getArgOperand(1)), call.getArgOperand(2)));
      case llvm::Intrinsic::trap:
      case llvm::Intrinsic::debugtrap: return fail(call, "assertion", "the program traps");
      case llvm::Intrinsic::is_constant:
      case llvm::Intrinsic::prefetch:
      case llvm::Intrinsic::stacksave:
      case llvm::Intrinsic::stackrestore:
      case llvm::Intrinsic::vaend: return replace_call(call, nullptr);
      case llvm::Intrinsic::lifetime_start:
      case llvm::Intrinsic::lifetime_end: return;
      default:
        if (call.isAssumeLikeIntrinsic()) replace_call(call, nullptr);
    }
  }

  bool rewrite_primitive(CallBase& call, const Primitive& primitive) {
    Builder builder(program_, &call);
    switch (primitive.kind) {
      case Intrinsic::Timeouts: replace_call(call, builder.getInt32(program_.spec.no_timeouts ? 0 : 1)); return true;
      case Intrinsic::Keys: replace_call(call, builder.getInt32(program_.bindings.keys)); return true;
      case Intrinsic::ChecksMemory: replace_call(call, builder.getInt32(program_.checks_memory() ? 1 : 0)); return true;
      case Intrinsic::ChecksOutcomes:
        replace_call(call, builder.getInt32(program_.checks_outcomes() ? 1 : 0));
        return true;
      case Intrinsic::SetQuietly:
        set_text(*builder.CreateStore(call.getArgOperand(1), call.getArgOperand(0)), kBookkeepingMetadata, "yes");
        replace_call(call, nullptr);
        return true;
      case Intrinsic::Touch:
      case Intrinsic::Life:
      case Intrinsic::Lend:
      case Intrinsic::Relend:
      case Intrinsic::Redeem:
        if (!program_.checks_memory()) replace_call(call, call.getType()->isVoidTy() ? nullptr : call.getArgOperand(0));
        return true;
      default: return false;
    }
  }

  /// False unless the program replaces a form of the operator that this one leads to.
  bool forward_to_replacement(CallBase& call, llvm::StringRef name) {
    std::string form = simpler_form(name);
    while (!form.empty() && !is_replaced(form)) form = simpler_form(form);
    if (form.empty()) return false;
    llvm::Function* replacement = program_.module.getFunction(form);
    Builder builder(program_, &call);
    std::vector<Value*> arguments(call.arg_begin(), call.arg_end());
    if (name.drop_front(4).starts_with("Pvm") && !llvm::StringRef(form).drop_front(4).starts_with("Pvm"))
      arguments.erase(arguments.begin() + 1);
    arguments.resize(replacement->arg_size());
    if (is_new(name) && name.ends_with("nothrow_t")) {
      // The library catches what the replacement throws.
      if (arguments.size() == 1) arguments.push_back(builder.getInt64(0));
      arguments.insert(arguments.begin(), replacement);
      replacement = runtime_function(program_, "new_or_null");
    }
    redirect_call(call, replacement, arguments);
    return true;
  }

  bool is_replaced(llvm::StringRef name) const {
    const llvm::Function* function = program_.module.getFunction(name);
    const Function* described = function ? program_.described(*function) : nullptr;
    return described && described->user && !function->hasFnAttribute(kBodiless);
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
    if (is_replaced(name) || ((is_new(name) || is_delete(name)) && forward_to_replacement(call, name))) return;
    note_memory(*callee);
    Builder builder(program_, &call);
    if (allocates(name)) {
      auto* object = llvm::cast<llvm::Instruction>(builder.allocate());
      if (name == "calloc") set_text(*object, kZeroedMetadata, "yes");
      return replace_call(call, object);
    }
    if (program_.checks_memory() && (name == "free" || name == "munmap" || is_delete(name)))
      builder.change_life(model::LifeEvent::Free, call.getArgOperand(0), 0);
    if (does_nothing(name)) return replace_call(call, nullptr);
    if (name == "_ZSt9terminatev" || name == "__clang_call_terminate" || name == "__cxa_call_unexpected")
      return fail(call, "terminate", "std::terminate is reached");
    if (name == "exit" || name == "quick_exit") note_exit();
    if (name == "exit" || name == "_exit" || name == "_Exit" || name == "quick_exit")
      return replace_call(call, emit(builder, "exit", nullptr, {}));
    if (llvm::StringRef condition; name == "__assert_fail") {
      llvm::getConstantStringInfo(call.getArgOperand(0), condition);
      return fail(call, "assertion", fmt::format("assert({}) fails", condition.str()));
    }
    if (aborts(name)) return fail(call, "assertion", "the program aborts");
    if (const Function* described = program_.described(*callee); described && reports_failure(*callee, *described))
      return fail(call, "assertion", described->name + " aborts the program");
    if ((name.starts_with("__kmpc_") && name != "__kmpc_global_thread_num") || name.starts_with("omp_"))
      builder.unsupported(builder.null(), "OpenMP");
    const bool jumps = name.contains("longjmp") && callee->doesNotReturn();
    if (jumps || name == "fork" || name == "vfork" || name == "swapcontext" || name == "setcontext" ||
        name == "fesetround" || (name == "syscall" && call.arg_size() > 1))
      builder.unsupported(builder.null(), name);
  }

  void note_memory(const llvm::Function& callee) {
    const llvm::StringRef name = callee.getName();
    if (name == "free" || is_delete(name)) {
      if (user_ || function_.getName().contains("default_delete")) program_.assumptions.insert(kNoReuse.sentence());
    } else if (user_ && ((allocates(name) && name != "calloc") || name.starts_with("__riffle_model_realloc"))) {
      program_.assumptions.insert(kFreshMemory.sentence());
    } else if (const Function* described = program_.described(callee);
               described && makes_mutable_buffer(program_.catalog, *described)) {
      program_.assumptions.insert(kBufferFilledEarly.sentence(described->name));
    }
  }

  void note_exit() {
    const auto registers = [&](const char* name) { return program_.module.getFunction(name) != nullptr; };
    if (std::ranges::any_of(std::array{"__cxa_atexit", "atexit", "at_quick_exit", "on_exit"}, registers))
      program_.assumptions.insert(kNothingAtExit.sentence());
  }

  Program& program_;
  llvm::Function& function_;
  bool user_ = false;
  bool checks_divisors_ = false;
  bool counts_references_ = false;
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
    // The first element of a member array, as keep_buffer_bounds in preparer.cpp writes it.
    if (const llvm::SmallVector<Value*> indices(address->indices()); address->getSourceElementType()->isStructTy()) {
      llvm::Type* outer =
          llvm::GetElementPtrInst::getIndexedType(address->getSourceElementType(), llvm::ArrayRef(indices).drop_back());
      const auto* last = llvm::dyn_cast<llvm::ConstantInt>(indices.back());
      if (outer->isArrayTy() && last && last->isZero()) type = outer;
    }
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
    if (model.isDeclaration() && !model.isIntrinsic()) model.addFnAttr(kBodiless);
    llvm::StringRef name = model.getName();
    llvm::Function* original = name.consume_front(kReplacementPrefix) ? module.getFunction(name) : nullptr;
    if (original && !original->isStrongDefinitionForLinker()) original->replaceAllUsesWith(&model);
  }
}

void rewrite_runtime_calls(Program& program, llvm::Function& function) { Rewriter(program, function).run(); }

void resolve_buffer_sizes(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    const bool touches = is(instruction, Intrinsic::Touch);
    if (!touches && !is(instruction, Intrinsic::Forget) && !is(instruction, Intrinsic::Hand)) continue;
    auto& call = llvm::cast<CallBase>(instruction);
    const unsigned size = touches ? 1 : call.arg_size() - 1;
    if (constant_argument(call, size) > (touches ? -1 : 0)) continue;
    if (const std::optional<std::int64_t> found = visible_size(call.getArgOperand(size - 1), function.getDataLayout());
        found > 0) {
      call.setArgOperand(size, llvm::ConstantInt::get(call.getArgOperand(size)->getType(), *found));
    }
  }
}

}  // namespace riffle::extractor
