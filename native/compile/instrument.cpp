#include "native/compile/instrument.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include <algorithm>
#include <filesystem>

#include "extractor/catalog.hpp"
#include "native/compile/marks.hpp"
#include "native/outcome.hpp"
#include "native/runtime/protocol.hpp"

namespace riffle::native {

using namespace llvm;
using Kind = Event::Kind;

namespace {

/// The most that any calling convention returns in registers.
constexpr int kResultBytes = 64;
constexpr int kMissingVirtuals = 512;

class Builder : public IRBuilder<> {
 public:
  using IRBuilder::IRBuilder;

  Value* hook(StringRef name, Type* result, ArrayRef<Value*> arguments = {}) {
    SmallVector<Type*> types;
    for (const Value* argument : arguments) types.push_back(argument->getType());
    return CreateCall(GetInsertBlock()->getModule()->getOrInsertFunction(("__riffle_" + name).str(),
                                                                         FunctionType::get(result, types, false)),
                      arguments);
  }
  Value* report(Kind kind, std::int64_t value = 0) {
    return hook("report", getInt64Ty(), {word(kind), getInt64(value)});
  }
  Value* before(Kind kind, Value* address, Value* size, int flags = 0) {
    return hook("before", getInt64Ty(), {word(kind), address, CreateZExtOrTrunc(size, getInt64Ty()), getInt64(flags)});
  }
  void after(Value* answer, Kind kind, Value* address, Value* result = nullptr) {
    hook("after", getVoidTy(), {answer, word(kind), address, result ? CreateZExt(result, getInt64Ty()) : getInt64(0)});
  }
  Value* is(Value* answer, Answer expected) { return CreateICmpEQ(answer, getInt64(expected)); }

 private:
  Value* word(Kind kind) { return getInt32(static_cast<std::uint32_t>(kind)); }
};

/// The layout, and the offset in it.
std::optional<std::pair<int, int>> layout_mark(const Value* annotation) {
  StringRef text;
  if (!getConstantStringInfo(annotation, text) || !text.consume_front(kLayoutMark)) return std::nullopt;
  return std::pair(std::stoi(text.split(':').first.str()), std::stoi(text.split(':').second.str()));
}

void define_table(Module& module, StringRef name, Type* row, ArrayRef<Constant*> rows) {
  ArrayType* type = ArrayType::get(row, rows.size());
  cast<GlobalVariable>(module.getOrInsertGlobal(name, type))->setInitializer(ConstantArray::get(type, rows));
}

Function* routine(Module& module, int number) { return module.getFunction(kRoutinePrefix + std::to_string(number)); }

void define_tables(Module& module, const Program& program) {
  Builder builder(module.getContext());
  std::vector<Constant*> routines;
  for (int number = 0; number < program.routines; ++number) routines.push_back(routine(module, number));
  define_table(module, "__riffle_routines", builder.getPtrTy(), routines);

  StructType* placed = StructType::get(builder.getPtrTy(), builder.getInt64Ty());
  std::vector<Constant*> globals;
  if (GlobalVariable* annotations = module.getNamedGlobal("llvm.global.annotations")) {
    for (const Value* entry : annotations->getInitializer()->operand_values()) {
      const auto* fields = cast<Constant>(entry);
      if (const auto mark = layout_mark(fields->getOperand(1)))
        globals.push_back(ConstantStruct::get(placed, fields->getAggregateElement(0U), builder.getInt64(mark->first)));
    }
    annotations->eraseFromParent();
  }
  globals.push_back(Constant::getNullValue(placed));
  define_table(module, "__riffle_globals", placed, globals);
}

/// A definition that only calls the declared function.
Function& caller_of(Function& declared) {
  Function* caller = Function::Create(declared.getFunctionType(), GlobalValue::InternalLinkage,
                                      declared.getName() + ".forwarder", declared.getParent());
  caller->setAttributes(declared.getAttributes());
  Builder builder(BasicBlock::Create(declared.getContext(), "", caller));
  CallInst* call = builder.CreateCall(&declared, SmallVector<Value*>(make_pointer_range(caller->args())));
  call->setAttributes(declared.getAttributes());
  call->getType()->isVoidTy() ? builder.CreateRetVoid() : builder.CreateRet(call);
  return *caller;
}

/// A definition in front of a declared function, for every use of that to go through.
Function& forwarder_to(Function& declared) {
  Function& forwarder = caller_of(declared);
  forwarder.addFnAttr("thunk");
  declared.replaceAllUsesWith(&forwarder);
  auto& call = cast<CallInst>(forwarder.front().front());
  call.setCalledOperand(&declared);
  call.setTailCallKind(CallInst::TCK_MustTail);
  return forwarder;
}

void return_stand_in(Builder& builder, Function& function, const Callee& callee) {
  Type* type = function.getReturnType();
  Argument* in_memory = find_if(function.args(), [](const Argument& one) { return one.hasStructRetAttr(); });
  AllocaInst* buffer = builder.CreateAlloca(builder.getInt8Ty(), builder.getInt64(kResultBytes));
  buffer->setAlignment(Align(kResultBytes));
  if (callee.result)
    builder.CreateCall(routine(*function.getParent(), *callee.result),
                       {in_memory == function.arg_end() ? static_cast<Value*>(buffer) : in_memory});
  type->isVoidTy() ? builder.CreateRetVoid() : builder.CreateRet(builder.CreateLoad(type, buffer));
}

/// On entry, riffle says whether the function runs, throws or is stood in for.
void hook_callee(Function& marked, Program& program) {
  const auto index = static_cast<int>(marked.getFnAttributeAsParsedInteger(kCalleeMark));
  program.callees[index].symbol = marked.getName();
  Function& function = marked.isDeclaration() ? forwarder_to(marked) : marked;
  if (function.isPresplitCoroutine() && program.callees[index].replaced)
    program.callees[index].no_result = "it is a coroutine.";
  Instruction* body = &*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
  Builder builder(body);
  if (DISubprogram* source = function.getSubprogram())
    builder.SetCurrentDebugLocation(DILocation::get(function.getContext(), 0, 0, source));
  const DebugLoc nowhere = builder.getCurrentDebugLocation();
  Value* answer = builder.report(Kind::Enter, index);
  const auto branch_on = [&](Answer expected) {
    builder.SetInsertPoint(body);
    Instruction* end = SplitBlockAndInsertIfThen(builder.is(answer, expected), body, /*Unreachable=*/true);
    builder.SetInsertPoint(end->getParent());
    builder.SetCurrentDebugLocation(nowhere);
    end->eraseFromParent();
  };
  branch_on(kThrow);
  builder.hook("throw", builder.getVoidTy());
  builder.CreateUnreachable();
  if (function.isPresplitCoroutine()) return;
  branch_on(kStandIn);
  return_stand_in(builder, function, program.callees[index]);
}

bool deallocates(const CallBase& call) {
  const StringRef name = call.getCalledFunction() ? call.getCalledFunction()->getName() : "";
  return name == "free" || name.starts_with("_ZdlPv") || name.starts_with("_ZdaPv");
}

/// The Flags of a Reach event.
int effect_of(const Instruction& instruction) {
  const auto* call = dyn_cast<CallBase>(&instruction);
  if (isa<ReturnInst>(instruction) || (call && (deallocates(*call) || call->isLifetimeStartOrEnd()))) return kEndsLife;
  return isa<StoreInst, AtomicRMWInst, AtomicCmpXchgInst, MemIntrinsic>(instruction) ? kWrites : 0;
}

/// Whether another thread may get a turn before this instruction of a library.
bool is_switching_point(const Instruction& instruction) {
  if (const auto* store = dyn_cast<StoreInst>(&instruction))
    return !isa<AllocaInst>(getUnderlyingObject(store->getPointerOperand()));
  const auto* call = dyn_cast<CallBase>(&instruction);
  return instruction.isAtomic() || (call && deallocates(*call));
}

// ThreadSanitizer learns the line of a call from the function that is called, so a library that it has not compiled
// would hide the user's line. A function in between tells it.
void add_frames_for_libraries(Module& module) {
  for (Function* declared : SmallVector<Function*>(make_pointer_range(module))) {
    if (!declared->isDeclaration() || declared->isIntrinsic() || declared->isVarArg() ||
        declared->hasFnAttribute(Attribute::ReturnsTwice) || declared->getName().starts_with("__"))
      continue;
    Function& frame = caller_of(*declared);
    declared->replaceUsesWithIf(&frame, [&](const Use& use) {
      const auto* call = dyn_cast<CallBase>(use.getUser());
      return call && call->isCallee(&use) && call->getFunction() != &frame;
    });
  }
}

class Instrumenter {
 public:
  Instrumenter(Module& module, const Demand& demand, Program& program)
      : layout_(module.getDataLayout()), demand_(demand), program_(program), builder_(module.getContext()) {}

  void run(Function& function) {
    const bool user = is_user(function);
    std::vector<Instruction*> shared;
    for (Instruction& instruction : instructions(function)) {
      const auto* local = dyn_cast_or_null<AllocaInst>(getLoadStorePointerOperand(&instruction));
      if (!local || !isAllocaPromotable(local)) shared.push_back(&instruction);
    }
    // A library that has called back goes on at the line that called it.
    builder_.SetInsertPoint(&*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    Value* callers_site = user ? builder_.hook("site", builder_.getInt32Ty()) : nullptr;
    // A std::function calls its target from a const member.
    const bool may_call_a_cell =
        (user || function.getName().starts_with("_ZNKSt")) &&
        std::ranges::count(demand_.spec.cells, spec::Cell::Kind::Calls, &spec::Cell::kind) != 0;
    for (Instruction* instruction : shared) {
      builder_.SetInsertPoint(instruction);
      const bool returns = isa<ReturnInst>(instruction);
      if (returns && instruction->getParent()->getTerminatingMustTailCall()) continue;
      if (demand_.sanitizer != Sanitizer::None) {
        hook_for_sanitizer(*instruction, user);
      } else {
        hook_for_comparison(*instruction, user, may_call_a_cell);
      }
      if (user && returns) builder_.hook("at", builder_.getVoidTy(), {callers_site});
    }
  }

 private:
  const std::string& path_of(const DIFile* file) {
    std::string& path = paths_[file];
    if (path.empty())
      path = extractor::display_path(std::filesystem::path(file->getDirectory().str()) / file->getFilename().str());
    return path;
  }

  bool is_user(const Function& function) {
    const DISubprogram* source = function.getSubprogram();
    return source && source->getFile() && demand_.user_files.contains(path_of(source->getFile()));
  }

  void set_site(const Instruction& instruction) {
    const DILocation* place = instruction.getDebugLoc();
    if (!place || place->getLine() == 0) return;
    const Location at{path_of(place->getFile()), static_cast<int>(place->getLine()),
                      static_cast<int>(place->getColumn())};
    builder_.hook("at", builder_.getVoidTy(), {builder_.getInt32(append(program_.sites, at))});
  }

  void hook_for_comparison(Instruction& instruction, bool user, bool may_call_a_cell) {
    if (user && (instruction.mayReadOrWriteMemory() || instruction.isIntDivRem())) set_site(instruction);
    auto* call = dyn_cast<CallBase>(&instruction);
    if (!call) return hook_access(instruction);
    if (call->isIndirectCall() && may_call_a_cell) builder_.report(Kind::IndirectCall);
    hook_call(*call, user);
  }

  // The code stays as it is, and only says where it has got to.
  void hook_for_sanitizer(Instruction& instruction, bool user) {
    auto* intrinsic = dyn_cast<IntrinsicInst>(&instruction);
    if (intrinsic && !isa<MemIntrinsic>(intrinsic) && intrinsic->getIntrinsicID() != Intrinsic::lifetime_end)
      return hook_annotation(*intrinsic);
    const auto* jump = dyn_cast<BranchInst>(&instruction);
    const bool leaves = isa<ReturnInst>(instruction) || (jump && jump->isUnconditional());
    if (user ? !instruction.mayReadOrWriteMemory() && !leaves : !is_switching_point(instruction)) return;
    if (user) set_site(instruction);
    program_.uses_fences = program_.uses_fences || (user && isa<FenceInst>(instruction));
    builder_.hook("reach", builder_.getVoidTy(), {builder_.getInt64(effect_of(instruction))});
  }

  Value* size_of(Type* type) { return builder_.getInt64(layout_.getTypeStoreSize(type)); }

  void surround(Instruction& instruction, Kind kind, Value* address, Value* size) {
    if (address->getType() != builder_.getPtrTy()) return;
    builder_.SetInsertPoint(&instruction);
    Value* answer = builder_.before(kind, address, size);
    auto* invoke = dyn_cast<InvokeInst>(&instruction);
    builder_.SetInsertPoint(invoke ? &*SplitEdge(invoke->getParent(), invoke->getNormalDest())->getFirstInsertionPt()
                                   : instruction.getNextNode());
    builder_.after(answer, kind == Kind::Use ? Kind::Used : Kind::Done, address);
  }

  // To fail spuriously, it stores what is there already and denies its success.
  void hook_compare_exchange(AtomicCmpXchgInst& swap) {
    Value* address = swap.getPointerOperand();
    Value* answer = builder_.before(Kind::CompareExchange, address, size_of(swap.getNewValOperand()->getType()),
                                    swap.isWeak() ? kWeak : 0);
    Value* fails = builder_.is(answer, kFail);
    swap.setOperand(2, builder_.CreateSelect(fails, swap.getCompareOperand(), swap.getNewValOperand()));
    swap.setWeak(false);
    const SmallVector<User*> users(swap.users());
    builder_.SetInsertPoint(swap.getNextNode());
    Value* succeeded = builder_.CreateAnd(builder_.CreateExtractValue(&swap, 1), builder_.CreateNot(fails));
    Value* result = builder_.CreateInsertValue(&swap, succeeded, 1);
    for (User* user : users) user->replaceUsesOfWith(&swap, result);
    builder_.after(answer, Kind::Done, address, succeeded);
  }

  void hook_access(Instruction& instruction) {
    if (Value* address = getLoadStorePointerOperand(&instruction)) {
      surround(instruction, isa<LoadInst>(instruction) ? Kind::Read : Kind::Write, address,
               size_of(getLoadStoreType(&instruction)));
    } else if (auto* update = dyn_cast<AtomicRMWInst>(&instruction)) {
      surround(instruction, Kind::Update, update->getPointerOperand(), size_of(update->getType()));
    } else if (auto* swap = dyn_cast<AtomicCmpXchgInst>(&instruction)) {
      hook_compare_exchange(*swap);
    }
  }

  // A copy is a read and then a write, and other threads may come between them.
  void hook_copy(MemTransferInst& copy) {
    if (const auto* length = dyn_cast<ConstantInt>(copy.getLength());
        length && length->getZExtValue() <= kMaxSplitCopy) {
      BasicBlock& entry = copy.getFunction()->getEntryBlock();
      AllocaInst* buffer = Builder(&entry, entry.begin()).CreateAlloca(builder_.getInt8Ty(), copy.getLength());
      Value* source = copy.getRawSource();
      Instruction* read = builder_.CreateMemCpy(buffer, Align(1), source, Align(1), copy.getLength());
      copy.setSource(buffer);
      copy.setSourceAlignment(Align(1));
      surround(*read, Kind::Read, source, copy.getLength());
    }
  }

  void hook_intrinsic(IntrinsicInst& call) {
    if (auto* copy = dyn_cast<MemTransferInst>(&call)) hook_copy(*copy);
    if (auto* fill = dyn_cast<MemIntrinsic>(&call)) surround(call, Kind::Write, fill->getRawDest(), fill->getLength());
    hook_annotation(call);
  }

  void hook_annotation(IntrinsicInst& call) {
    const Intrinsic::ID id = call.getIntrinsicID();
    if (id != Intrinsic::ptr_annotation && id != Intrinsic::var_annotation) return;
    if (const auto mark = layout_mark(call.getArgOperand(1))) {
      Value* object = builder_.CreatePtrAdd(call.getArgOperand(0), builder_.getInt64(-mark->second));
      builder_.hook("object", builder_.getVoidTy(), {object, builder_.getInt64(mark->first)});
    }
  }

  void hook_call(CallBase& call, bool user) {
    if (auto* intrinsic = dyn_cast<IntrinsicInst>(&call)) return hook_intrinsic(*intrinsic);
    const Function* callee = call.getCalledFunction();
    if (!callee) return;
    const StringRef name = callee->getName();
    if (name == "__assert_fail") builder_.report(Kind::AssertionFails);
    if (name.contains("__throw_bad_function_call")) builder_.report(Kind::EmptyCallback);
    // Memory is never used twice, so that an address stands for one object.
    if (deallocates(call)) {
      if (callee->isDeclaration()) call.setArgOperand(0, ConstantPointerNull::get(builder_.getPtrTy()));
    } else if (user && !is_user(*callee) && !call.isMustTailCall()) {
      const unsigned object = call.hasStructRetAttr() ? 1 : 0;
      if (object < call.arg_size()) surround(call, Kind::Use, call.getArgOperand(object), builder_.getInt64(1));
    }
  }

  static constexpr std::uint64_t kMaxSplitCopy = 1024;

  const DataLayout& layout_;
  const Demand& demand_;
  Program& program_;
  Builder builder_;
  std::map<const DIFile*, std::string> paths_;
};

void define_trap(Function& function, std::int64_t missing) {
  function.setLinkage(GlobalValue::InternalLinkage);
  Builder builder(BasicBlock::Create(function.getContext(), "", &function));
  builder.report(Kind::Missing, missing);
  builder.CreateUnreachable();
}

}  // namespace

void instrument(Module& module, const Demand& demand, Program& program) {
  if (Function* main = module.getFunction("main")) main->setName("__riffle_users_main");
  Instrumenter instrumenter(module, demand, program);
  for (Function* function : SmallVector<Function*>(make_pointer_range(module))) {
    program.uses_asio = program.uses_asio || function->getName().contains("4asio");
    if (!function->isDeclaration() && !function->hasFnAttribute(Attribute::Naked)) instrumenter.run(*function);
  }
  for (Function* function : SmallVector<Function*>(make_pointer_range(module))) {
    if (function->hasFnAttribute(kCalleeMark)) hook_callee(*function, program);
  }
  define_tables(module, program);
  if (demand.sanitizer == Sanitizer::Thread) add_frames_for_libraries(module);
}

void define_missing(Module& module, const std::string& symbol, int number) {
  GlobalValue* declared = module.getNamedValue(symbol);
  // A class whose first virtual function is defined elsewhere has its tables there too.
  const bool table = symbol.starts_with("_ZTV") || symbol.starts_with("_ZTI");
  if (!declared || !declared->isDeclaration() || !(table || isa<Function>(declared)))
    throw CannotRun("the symbol {} is missing. {}", demangle(symbol), kSupplyTheSymbol);
  if (!table) return define_trap(*cast<Function>(declared), number);
  Builder builder(module.getContext());
  Function* trap = Function::Create(FunctionType::get(builder.getVoidTy(), false), GlobalValue::InternalLinkage,
                                    symbol + ".missing", module);
  define_trap(*trap, number);
  define_table(module, symbol + ".traps", builder.getPtrTy(), std::vector<Constant*>(kMissingVirtuals, trap));
  declared->replaceAllUsesWith(module.getNamedValue(symbol + ".traps"));
}

}  // namespace riffle::native
