#include "extractor/prepare/thread_calls.hpp"

#include <llvm/ADT/StringSet.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

#include <csignal>

#include "extractor/prepare/lifetimes.hpp"
#include "extractor/prepare/rewriting.hpp"
#include "interleave/model/approximation.hpp"

namespace riffle::extractor {

using llvm::CallBase;
using llvm::Instruction;
using llvm::StringRef;

namespace {

constexpr const char* kKeepsErrno = "riffle.keeps-errno";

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

/// Whether it is read from a local that has been given errno's value.
bool is_saved_errno(const llvm::Value& value) {
  const auto* load = llvm::dyn_cast<llvm::LoadInst>(&value);
  return load && llvm::isa<llvm::AllocaInst>(load->getPointerOperand()) &&
         llvm::any_of(load->getPointerOperand()->users(), [](const llvm::User* user) {
           const auto* saved =
               llvm::isa<llvm::StoreInst>(user) ? llvm::dyn_cast<llvm::LoadInst>(user->getOperand(0)) : nullptr;
           return saved && callee_name(*saved->getPointerOperand()) == "__errno_location";
         });
}

// Clearing it before a call, or putting back what it was, tells the caller nothing.
bool sets_error(const llvm::User* location) {
  return llvm::any_of(location->users(), [&](const llvm::User* user) {
    const auto* store = llvm::dyn_cast<llvm::StoreInst>(user);
    if (!store || store->getPointerOperand() != location) return false;
    const auto* number = llvm::dyn_cast<llvm::ConstantInt>(store->getValueOperand());
    return number ? !number->isZero() : !is_saved_errno(*store->getValueOperand());
  });
}

// Unless followed code sets it, errno may as well be a fresh unknown at each use, which costs the other calls nothing.
bool keeps_errno(const Program& program) {
  if (!program.mentions("__errno_location")) return false;
  llvm::Function* location = program.module.getFunction("__errno_location");
  if (!location) return false;
  // The answer must outlast the calls, which are rewritten one by one.
  if (!location->hasFnAttribute(kKeepsErrno)) {
    const bool set = mentions_any(program, {"sem_trywait", "sem_timedwait", "sem_clockwait"}) ||
                     llvm::any_of(location->users(), sets_error);
    location->addFnAttr(kKeepsErrno, set ? "true" : "false");
  }
  return location->getFnAttribute(kKeepsErrno).getValueAsBool();
}

void forget_errno(Builder& builder) {
  builder.unseen_store(builder.unknown(builder.getInt32Ty(), "errno"), errno_location(builder));
}

// Any code that is not followed may set it.
void let_outside_set_errno(Program& program, llvm::Function& function) {
  const Function* described = program.described(function);
  const bool outside = (function.hasFnAttribute(kBodiless) && !function.getName().contains("__riffle")) ||
                       (described && described->following != Function::Following::Always);
  if (outside || function.hasFnAttribute(kHandlerEntry)) {
    Builder builder(program, &*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    forget_errno(builder);
  }
  for (Instruction* instruction : instructions_of(function)) {
    auto* call = llvm::dyn_cast<CallBase>(instruction);
    if (!call || !call->isIndirectCall() || !described || described->standard) continue;
    Builder builder(program, call);
    llvm::Value* known = emit(builder, "is_known", builder.getInt32Ty(), {call->getCalledOperand()});
    builder.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(builder.CreateIsNull(known), call, /*Unreachable=*/false));
    forget_errno(builder);
  }
}

/// Whether the call sends its own process one of the signals that a crash does.
bool raises_crash(const CallBase& call) {
  const StringRef name = callee_name(call);
  if (!(name == "raise" && call.arg_size() == 1) &&
      !(name == "kill" && call.arg_size() == 2 && callee_name(*call.getArgOperand(0)) == "getpid"))
    return false;
  const auto* signal = llvm::dyn_cast<llvm::ConstantInt>(call.getArgOperand(call.arg_size() - 1));
  return signal && llvm::is_contained({SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGKILL, SIGSEGV},
                                      static_cast<int>(signal->getSExtValue()));
}

void rewrite_crash(const Program& program, Builder& builder, CallBase& call) {
  if (mentions_any(program, {"signal", "sigaction"})) {
    builder.unsupported(builder.null(), "a signal that ends the program unless it has a handler");
  } else {
    emit(builder, "assertion", nullptr, {builder.CreateGlobalString("the program ends itself with a signal")});
  }
  replace_call(call, nullptr);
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
    program.outside.emplace_back(name == "__riffle_skip" ? kSkippedLibraryCode
                                                         : "The end of a thread, which destroys this thread_local,");
    emit(builder, "probe", nullptr,
         {builder.getInt64(program.outside.size() - 1), call.getArgOperand(0), call.getArgOperand(1)});
    return replace_call(call, nullptr);
  }
  if (raises_crash(call) && callee.hasFnAttribute(kBodiless) && !program.bindings.replaced.contains(name.str()))
    return rewrite_crash(program, builder, call);
  if (!is_thread_function(name) || !callee.hasFnAttribute(kBodiless) || concerns_the_system(name) ||
      program.bindings.replaced.contains(name.str()))
    return;
  if (const Function* described = program.described(callee); described && described->user) return;
  if (!only_succeeds(name)) builder.unsupported(builder.null(), name);
  if (name.contains("attr_set") && !call.use_empty()) program.assumptions.insert(kSettingAccepted.sentence(name.str()));
  replace_call(call, nullptr);
}

}  // namespace

bool forgets_errno(const Instruction& instruction) {
  const llvm::User* last = instruction.hasOneUser() ? instruction.user_back() : &instruction;
  const auto* store = llvm::dyn_cast<llvm::StoreInst>(last);
  if (!store || !store->hasMetadata(kUnseenMetadata)) return false;
  const auto* address = llvm::dyn_cast<llvm::IntrinsicInst>(store->getPointerOperand());
  return address && address->getIntrinsicID() == llvm::Intrinsic::threadlocal_address &&
         address->getArgOperand(0)->getName() == "riffle.errno";
}

void rewrite_thread_calls(Program& program, llvm::Function& function) {
  if (mentions_any(program, {"pthread_exit", "thrd_exit"})) allow_unwinding(function);
  if (mentions_any(program, {"__pthread_register_cancel", "__pthread_register_cancel_defer"}))
    rewrite_cleanup_handlers(function);
  if (keeps_errno(program)) let_outside_set_errno(program, function);
  for (Instruction* instruction : instructions_of(function)) {
    if (auto* call = llvm::dyn_cast<CallBase>(instruction); call && direct_callee(*call)) rewrite(program, *call);
  }
}

}  // namespace riffle::extractor
