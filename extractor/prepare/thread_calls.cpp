#include "extractor/prepare/thread_calls.hpp"

#include <llvm/ADT/StringSet.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Transforms/Utils/Local.h>

#include "extractor/prepare/lifetimes.hpp"
#include "extractor/prepare/rewriting.hpp"
#include "interleave/model/approximation.hpp"

namespace riffle::extractor {

using llvm::CallBase;
using llvm::Instruction;
using llvm::StringRef;

namespace {

const model::Assumed kSettingAccepted{"Threads", "The system accepts what is given to {function}."};

bool mentions_any(const Program& program, std::initializer_list<StringRef> names) {
  return std::ranges::any_of(names, [&](StringRef name) { return program.mentions(name); });
}

bool is_thread_function(StringRef name) {
  return std::ranges::any_of(std::array{"pthread_", "sem_", "mtx_", "cnd_", "thrd_", "tss_"},
                             [&](const char* prefix) { return name.starts_with(prefix); });
}

// The attributes that matter have models. The others are about scheduling, stacks, clocks and processes.
bool only_succeeds(StringRef name) {
  return name.ends_with("attr_destroy") || name.contains("attr_set") || name == "pthread_yield" ||
         name == "thrd_yield" || name == "thrd_sleep" || name == "pthread_testcancel" || name == "pthread_atfork";
}

// These ask or tell the operating system things that no other thread's run depends on, so any result is exact.
bool concerns_the_system(StringRef name) {
  static const llvm::StringSet<> kNames{"pthread_setname_np",
                                        "pthread_getname_np",
                                        "pthread_setaffinity_np",
                                        "pthread_getaffinity_np",
                                        "pthread_setschedparam",
                                        "pthread_getschedparam",
                                        "pthread_setschedprio",
                                        "pthread_getcpuclockid",
                                        "pthread_sigmask",
                                        "pthread_getattr_np",
                                        "pthread_getconcurrency",
                                        "pthread_setconcurrency",
                                        "pthread_getattr_default_np",
                                        "sem_unlink"};
  return kNames.contains(name) || name.contains("attr_get");
}

// Without C++'s destructors, glibc's pthread_cleanup_push is a setjmp, with the handler on its second return. That
// branch becomes the landing pad of the calls up to pthread_cleanup_pop.
void rewrite_cleanup_handlers(llvm::Function& function) {
  const auto bracket = [](const Instruction& instruction) {
    const StringRef name = callee_name(instruction);
    return name.starts_with("__pthread_register_cancel")     ? Bracket::Opens
           : name.starts_with("__pthread_unregister_cancel") ? Bracket::Closes
                                                             : Bracket::None;
  };
  const std::vector<Instruction*> all = instructions_of(function);
  llvm::DenseMap<const Instruction*, llvm::BasicBlock*> pads;
  for (Instruction* push : all) {
    if (bracket(*push) != Bracket::Opens) continue;
    llvm::BasicBlock* pad = pads[push] = add_cleanup_pad(function)->getParent();
    llvm::IRBuilder<>(pad).CreateBr(push->getParent()->getSinglePredecessor()->getTerminator()->getSuccessor(0));
  }
  if (pads.empty()) return;
  const auto scopes = innermost_scopes(function, bracket);
  for (Instruction* instruction : all) {
    auto* call = llvm::dyn_cast<llvm::CallInst>(instruction);
    if (!call) continue;
    if (bracket(*call) != Bracket::None || callee_name(*call) == "__sigsetjmp") {
      replace_call(*call, nullptr);
    } else if (llvm::BasicBlock* pad = pads.lookup(scopes.lookup(call)); pad && !call->doesNotThrow()) {
      llvm::changeToInvokeAndSplitBasicBlock(call, pad);
    }
  }
}

// pthread_exit unwinds through code that was compiled as if nothing could.
void allow_unwinding(llvm::Function& function) {
  function.removeFnAttr(llvm::Attribute::NoUnwind);
  for (Instruction* instruction : instructions_of(function)) {
    auto* call = llvm::dyn_cast<CallBase>(instruction);
    auto* callee = call ? const_cast<llvm::Function*>(direct_callee(*call)) : nullptr;
    if (!call || call->isInlineAsm() || (callee && callee->isDeclaration())) continue;
    call->removeFnAttr(llvm::Attribute::NoUnwind);
    if (callee) callee->removeFnAttr(llvm::Attribute::NoUnwind);
  }
}

llvm::Value* errno_location(Builder& builder) { return thread_variable(builder, "errno", builder.getInt32Ty()); }

// Unless a model sets it, errno may as well be a fresh unknown at each use, which costs the other calls nothing.
bool keeps_errno(const Program& program) {
  return program.mentions("__errno_location") &&
         mentions_any(program, {"sem_trywait", "sem_timedwait", "sem_clockwait"});
}

void rewrite(Program& program, CallBase& call) {
  const llvm::Function& callee = *direct_callee(call);
  const StringRef name = callee.getName();
  Builder builder(program, &call);
  if (StringRef symbol; name == "__riffle_mentions" && llvm::getConstantStringInfo(call.getArgOperand(0), symbol))
    return replace_call(call, builder.getInt32(program.mentions(symbol) ? 1 : 0));
  if (name == "__riffle_errno" || (name == "__errno_location" && keeps_errno(program)))
    return replace_call(call, errno_location(builder));
  if (name == "__riffle_end_thread_locals") {
    if (program.checks_memory()) end_thread_locals(program, call);
    return replace_call(call, nullptr);
  }
  if (StringRef verb; name == "__riffle_read_to_be" && llvm::getConstantStringInfo(call.getArgOperand(1), verb)) {
    Instruction* read = builder.CreateLoad(call.getType(), call.getArgOperand(0));
    set_text(*read, kVerbMetadata, verb);
    return replace_call(call, read);
  }
  if (name == "__riffle_probe_at_thread_end" || name == "__riffle_skip") {
    program.outside.emplace_back(name == "__riffle_skip" ? "The library's code, which would call yours,"
                                                         : "The end of a thread, which destroys this thread_local,");
    emit(builder, "probe", nullptr,
         {builder.getInt64(program.outside.size() - 1), call.getArgOperand(0), call.getArgOperand(1)});
    return replace_call(call, nullptr);
  }
  if (!is_thread_function(name) || !callee.hasFnAttribute(kBodiless) || concerns_the_system(name) ||
      program.bindings.replaced.contains(name.str()))
    return;
  if (const Function* described = program.described(callee); described && described->user) return;
  if (!only_succeeds(name)) builder.unsupported(builder.null(), name);
  if (name.contains("attr_set") && !call.use_empty()) program.assumptions.insert(kSettingAccepted.sentence(name.str()));
  replace_call(call, nullptr);
}

}  // namespace

void rewrite_thread_calls(Program& program, llvm::Function& function) {
  if (mentions_any(program, {"pthread_exit", "thrd_exit"})) allow_unwinding(function);
  if (mentions_any(program, {"__pthread_register_cancel", "__pthread_register_cancel_defer"}))
    rewrite_cleanup_handlers(function);
  const bool outside = function.hasFnAttribute(kBodiless) && !function.getName().contains("__riffle");
  if ((outside || function.hasFnAttribute(kHandlerEntry)) && keeps_errno(program)) {
    Builder builder(program, &*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    builder.unseen_store(builder.unknown(builder.getInt32Ty(), "errno"), errno_location(builder));
  }
  for (Instruction* instruction : instructions_of(function)) {
    if (auto* call = llvm::dyn_cast<CallBase>(instruction); call && direct_callee(*call)) rewrite(program, *call);
  }
}

}  // namespace riffle::extractor
