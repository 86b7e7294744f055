#include "extractor/prepare/rewriting.hpp"

#include <llvm/IR/CFG.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Local.h>

namespace riffle::extractor {

using llvm::BasicBlock;
using llvm::CallBase;
using llvm::Instruction;

llvm::StringRef callee_name(const llvm::Value& value) {
  const auto* call = llvm::dyn_cast<CallBase>(&value);
  const llvm::Function* callee = call ? direct_callee(*call) : nullptr;
  return callee ? callee->getName() : "";
}

bool calls_in(const BasicBlock& block, llvm::StringRef symbol) {
  return llvm::any_of(block, [&](const Instruction& instruction) { return callee_name(instruction) == symbol; });
}

std::vector<Instruction*> instructions_of(llvm::Function& function) {
  std::vector<Instruction*> all;
  for (Instruction& instruction : llvm::instructions(function)) all.push_back(&instruction);
  return all;
}

void replace_call(CallBase& call, llvm::Value* result) {
  CallBase* plain = &call;
  if (auto* invoke = llvm::dyn_cast<llvm::InvokeInst>(&call)) plain = llvm::changeToCall(invoke);
  if (!plain->getType()->isVoidTy())
    plain->replaceAllUsesWith(result ? result : llvm::Constant::getNullValue(plain->getType()));
  plain->eraseFromParent();
}

void redirect_call(CallBase& call, llvm::FunctionCallee callee, llvm::ArrayRef<llvm::Value*> arguments) {
  llvm::IRBuilder<> builder(&call);
  const auto* invoke = llvm::dyn_cast<llvm::InvokeInst>(&call);
  CallBase* other = invoke ? builder.CreateInvoke(callee, invoke->getNormalDest(), invoke->getUnwindDest(), arguments)
                           : static_cast<CallBase*>(builder.CreateCall(callee, arguments));
  if (!call.use_empty()) call.replaceAllUsesWith(other);
  call.eraseFromParent();
}

llvm::Function* runtime_function(const Program& program, const llvm::Twine& name) {
  return program.module.getFunction((kReplacementPrefix + name).str());
}

llvm::Value* thread_variable(Builder& builder, const std::string& name, llvm::Type* type) {
  auto* variable = llvm::cast<llvm::GlobalVariable>(
      builder.GetInsertBlock()->getModule()->getOrInsertGlobal("riffle." + name, type));
  variable->setThreadLocal(true);
  set_flag(*variable, kRuntimeMetadata);
  variable->setInitializer(llvm::Constant::getNullValue(type));
  return builder.CreateThreadLocalAddress(variable);
}

llvm::LandingPadInst* add_cleanup_pad(llvm::Function& function) {
  llvm::IRBuilder<> builder(BasicBlock::Create(function.getContext(), "", &function));
  if (!function.hasPersonalityFn()) {
    function.setPersonalityFn(llvm::cast<llvm::Constant>(
        function.getParent()->getOrInsertFunction("__gxx_personality_v0", builder.getInt32Ty()).getCallee()));
  }
  llvm::LandingPadInst* pad =
      builder.CreateLandingPad(llvm::StructType::get(builder.getPtrTy(), builder.getInt32Ty()), 0);
  pad->setCleanup(true);
  return pad;
}

llvm::DenseMap<Instruction*, Instruction*> innermost_scopes(llvm::Function& function,
                                                            llvm::function_ref<Bracket(const Instruction&)> bracket) {
  llvm::DenseMap<Instruction*, Instruction*> scopes;
  llvm::DenseSet<const BasicBlock*> seen;
  for (std::vector<std::pair<BasicBlock*, std::vector<Instruction*>>> next{{&function.getEntryBlock(), {}}};
       !next.empty();) {
    auto [block, open] = std::move(next.back());
    next.pop_back();
    for (Instruction& instruction : *block) {
      if (!open.empty()) scopes[&instruction] = open.back();
      const Bracket kind = bracket(instruction);
      if (kind == Bracket::Opens) open.push_back(&instruction);
      if (kind == Bracket::Closes && !open.empty()) open.pop_back();
    }
    for (BasicBlock* successor : llvm::successors(block)) {
      if (seen.insert(successor).second) next.emplace_back(successor, open);
    }
  }
  return scopes;
}

}  // namespace riffle::extractor
