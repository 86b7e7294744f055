#include "extractor/prepare/frames.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Transforms/Coroutines/CoroEarly.h>
#include <llvm/Transforms/Coroutines/CoroSplit.h>
#include <llvm/Transforms/Scalar/SROA.h>
#include <llvm/Transforms/Utils/Local.h>

#include <algorithm>

namespace riffle::extractor {

using llvm::CallBase;

namespace {

constexpr const char* kHasFrame = "riffle.has-frame";

bool has_followed_promise(const Program& program, llvm::Function& function) {
  const std::string symbol = function.getName().str();
  const Bindings& bindings = program.bindings;
  if (bindings.replaced.contains(symbol) || bindings.stores.contains(symbol) || bindings.spawns.contains(symbol))
    return false;
  return std::ranges::any_of(llvm::instructions(function), [&](const llvm::Instruction& instruction) {
    const auto* call = llvm::dyn_cast<CallBase>(&instruction);
    const Function* callee = call && direct_callee(*call) ? program.described(*direct_callee(*call)) : nullptr;
    return callee && callee->name.starts_with("__riffle::PromiseAround");
  });
}

void call_model(const Program& program, CallBase& call, const std::string& model) {
  call.setCalledFunction(program.module.getFunction("__riffle_model_frame_" + model));
  call.setAttributes({});
  call.setCallingConv(llvm::CallingConv::C);
  if (auto* plain = llvm::dyn_cast<llvm::CallInst>(&call)) plain->setTailCallKind(llvm::CallInst::TCK_None);
}

std::vector<CallBase*> calls_of(llvm::Module& module, llvm::Intrinsic::ID id) {
  std::vector<CallBase*> calls;
  if (llvm::Function* intrinsic = module.getFunction(llvm::Intrinsic::getBaseName(id))) {
    for (llvm::User* user : intrinsic->users()) calls.push_back(llvm::cast<CallBase>(user));
  }
  return calls;
}

void run_passes(llvm::Module& module, llvm::ArrayRef<llvm::Function*> coroutines) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder;
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  // What stays in registers is not kept in the frame, where it would tell states apart.
  for (llvm::Function* coroutine : coroutines)
    functions.invalidate(*coroutine, llvm::SROAPass(llvm::SROAOptions::PreserveCFG).run(*coroutine, functions));
  llvm::ModulePassManager passes;
  passes.addPass(llvm::CoroEarlyPass());
  if (!coroutines.empty()) passes.addPass(llvm::createModuleToPostOrderCGSCCPassAdaptor(llvm::CoroSplitPass()));
  passes.run(module, modules);
}

/// Gives a resuming function a second parameter, where it leaves the coroutine to go on with. The machine has no tail
/// calls, and a loop of awaits would nest without end.
llvm::Function* with_next(llvm::Function& old) {
  llvm::Type* pointer = old.getArg(0)->getType();
  auto* function = llvm::Function::Create(llvm::FunctionType::get(old.getReturnType(), {pointer, pointer}, false),
                                          old.getLinkage(), "", old.getParent());
  function->takeName(&old);
  function->splice(function->end(), &old);
  function->setSubprogram(old.getSubprogram());
  if (old.hasPersonalityFn()) function->setPersonalityFn(old.getPersonalityFn());
  old.getArg(0)->replaceAllUsesWith(function->getArg(0));
  old.replaceAllUsesWith(function);
  old.eraseFromParent();
  return function;
}

// As LLVM's CoroCleanup, which would also merge the blocks that tell one `catch` from another.
void clean_up(const Program& program, llvm::Function& function, llvm::Value* next) {
  std::vector<llvm::IntrinsicInst*> left;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
    if (call && call->getCalledFunction()->getName().starts_with("llvm.coro.")) left.push_back(call);
  }
  for (llvm::IntrinsicInst* call : left) {
    llvm::Value* result = llvm::Constant::getNullValue(call->getType());
    switch (call->getIntrinsicID()) {
      case llvm::Intrinsic::coro_begin:
      case llvm::Intrinsic::coro_free: result = call->getArgOperand(1); break;
      case llvm::Intrinsic::coro_alloc: result = llvm::ConstantInt::getTrue(call->getType()); break;
      case llvm::Intrinsic::coro_subfn_addr: {
        auto* transfer = llvm::cast<CallBase>(call->user_back());
        if (next) {
          llvm::IRBuilder<>(transfer).CreateStore(transfer->getArgOperand(0), next);
          transfer->eraseFromParent();
        } else {
          call_model(program, *transfer, "transfer");
        }
        break;
      }
      default: break;
    }
    call->replaceAllUsesWith(result);
    call->eraseFromParent();
  }
}

bool hands_out(const Program& program, const llvm::Function& function, std::set<const llvm::Function*>& seen) {
  if (!seen.insert(&function).second) return false;
  return std::ranges::any_of(llvm::instructions(function), [&](const llvm::Instruction& instruction) {
    const auto* call = llvm::dyn_cast<CallBase>(&instruction);
    if (call && is(*call, Intrinsic::Hand))
      return !program.outside[constant_argument(*call, 0)].name.starts_with("std::");
    return call && direct_callee(*call) && hands_out(program, *direct_callee(*call), seen);
  });
}

}  // namespace

void lower_frames(Program& program) {
  llvm::Module& module = program.module;
  if (std::ranges::none_of(module, [](const llvm::Function& one) { return one.getName().starts_with("llvm.coro."); }))
    return;
  for (CallBase* call : calls_of(module, llvm::Intrinsic::coro_resume)) call_model(program, *call, "resume");
  for (CallBase* call : calls_of(module, llvm::Intrinsic::coro_destroy)) call_model(program, *call, "destroy");
  std::vector<llvm::Function*> followed;
  std::vector<llvm::Function*> others;
  for (llvm::Function& function : module) {
    if (function.isPresplitCoroutine())
      (has_followed_promise(program, function) ? followed : others).push_back(&function);
  }
  for (llvm::Function* function : others) function->setSplittedCoroutine();
  run_passes(module, followed);
  for (llvm::Function* function : others) function->setPresplitCoroutine();
  for (llvm::Function* function : followed) {
    function->addFnAttr(kHasFrame);
    clean_up(program, *function, nullptr);
    const auto part = [&](const char* suffix) { return module.getFunction((function->getName() + suffix).str()); };
    if (llvm::Function* destroy = part(".destroy")) clean_up(program, *destroy, nullptr);
    if (llvm::Function* cleanup = part(".cleanup")) clean_up(program, *cleanup, nullptr);
    if (llvm::Function* resume = part(".resume") ? with_next(*part(".resume")) : nullptr)
      clean_up(program, *resume, resume->getArg(1));
  }
}

bool has_frame(const llvm::Function& function) { return function.hasFnAttribute(kHasFrame); }

llvm::Function* driver_of(const Program& program, const TypeKey& result) {
  const std::string prefix = "_ZN8__riffle5drive";
  for (auto found = program.catalog.functions.lower_bound(prefix);
       found != program.catalog.functions.end() && found->first.starts_with(prefix); ++found) {
    const std::vector<Parameter>& parameters = found->second.parameters;
    if (!parameters.empty() && program.catalog.type(parameters[0].type).element == result)
      return program.linked(found->first);
  }
  return nullptr;
}

void hand_coroutine(Builder& builder, llvm::Value* address, const Type& type) {
  if (!type.name.starts_with("std::coroutine_handle<")) return;
  builder.when(builder.is_object(builder.load_pointer(address)),
               [&] { builder.unsupported(builder.null(), "handing a coroutine to a function with no body"); });
}

void check_awaiter(Program& program, llvm::Function& function) {
  const Function* described = program.described(function);
  std::set<const llvm::Function*> seen;
  if (!described || !described->user || !described->name.ends_with("::await_suspend") ||
      !hands_out(program, function, seen))
    return;
  Builder builder(program, &*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  if (llvm::DISubprogram* source = function.getSubprogram())
    builder.SetCurrentDebugLocation(llvm::DILocation::get(function.getContext(), source->getLine(), 1, source));
  builder.unsupported(builder.null(), "an awaiter that hands a pointer to a function with no body");
}

}  // namespace riffle::extractor
