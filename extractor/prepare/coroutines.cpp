#include "extractor/prepare/coroutines.hpp"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include <algorithm>

#include "extractor/library/layouts.hpp"
#include "extractor/prepare/frames.hpp"
#include "extractor/prepare/rewriting.hpp"

namespace riffle::extractor {

using llvm::BasicBlock;
using llvm::CallBase;
using llvm::Instruction;
using llvm::Value;

namespace {

bool calls(const Program& program, const Value& value, llvm::StringRef prefix, llvm::StringRef suffix) {
  const auto* call = llvm::dyn_cast<CallBase>(&value);
  const Function* callee = call && direct_callee(*call) ? program.described(*direct_callee(*call)) : nullptr;
  return callee && callee->name.starts_with(prefix) && callee->name.ends_with(suffix);
}

/// Makes every suspension resume at once. Gives the block by which the call returns.
BasicBlock* remove_suspensions(llvm::Function& function) {
  BasicBlock* returning = nullptr;
  std::vector<CallBase*> intrinsics;
  for (Instruction& instruction : llvm::instructions(function)) {
    auto* call = llvm::dyn_cast<CallBase>(&instruction);
    if (call && direct_callee(*call) && direct_callee(*call)->getName().starts_with("llvm.coro."))
      intrinsics.push_back(call);
  }
  for (CallBase* call : llvm::reverse(intrinsics)) {
    if (call->getIntrinsicID() == llvm::Intrinsic::coro_end &&
        llvm::cast<llvm::Constant>(call->getArgOperand(1))->isNullValue())
      returning = call->getParent();
    if (auto* invoke = llvm::dyn_cast<llvm::InvokeInst>(call)) call = llvm::changeToCall(invoke);
    if (!call->getType()->isVoidTy()) call->replaceAllUsesWith(llvm::Constant::getNullValue(call->getType()));
    call->eraseFromParent();
  }
  function.setSplittedCoroutine();
  return returning;
}

/// Where a coroutine goes that is destroyed before it has run; null if it has no parameter to destroy there.
BasicBlock* way_out_before_start(const Program& program, llvm::Function& function) {
  const Function* described = program.described(function);
  const auto has_destructor = [](const Parameter& parameter) { return parameter.indirect; };
  if (!described || std::ranges::none_of(described->parameters, has_destructor)) return nullptr;
  // The first suspension is the initial one. Its result is 1 if the coroutine is destroyed there.
  for (Instruction& instruction : llvm::instructions(function)) {
    if (callee_name(instruction) != "llvm.coro.suspend") continue;
    auto* ways = llvm::cast<llvm::SwitchInst>(instruction.user_back());
    return ways->findCaseValue(llvm::ConstantInt::get(llvm::cast<llvm::IntegerType>(instruction.getType()), 1))
        ->getCaseSuccessor();
  }
  return nullptr;
}

/// Whether code from `start` on may see what the local held before. The compiler's slots for an exception in flight are
/// used by both the call and the body, but carry nothing from one to the other.
bool is_live(const llvm::AllocaInst& local, const BasicBlock* start) {
  if (!start) return false;
  if (!llvm::isAllocaPromotable(&local)) return true;
  llvm::SetVector<const BasicBlock*> reached;
  reached.insert(start);
  for (std::size_t index = 0; index < reached.size(); ++index) {
    const BasicBlock& block = *reached[index];
    const auto access =
        llvm::find_if(block, [&](const Instruction& one) { return llvm::getLoadStorePointerOperand(&one) == &local; });
    if (access == block.end()) {
      reached.insert(llvm::succ_begin(&block), llvm::succ_end(&block));
    } else if (llvm::isa<llvm::LoadInst>(*access)) {
      return true;
    }
  }
  return false;
}

/// The arguments, locals and values of the call that the body goes on using.
llvm::SetVector<Value*> captures_of(llvm::Function& function, BasicBlock& resumed, const BasicBlock* unstarted) {
  llvm::df_iterator_default_set<BasicBlock*> body;
  for ([[maybe_unused]] BasicBlock* block : llvm::depth_first_ext(&resumed, body)) {
  }
  llvm::SetVector<Value*> captures;
  for (BasicBlock& block : function) {
    for (Instruction& instruction : body.contains(&block) ? llvm::make_range(block.begin(), block.end())
                                                          : llvm::make_range(block.end(), block.end())) {
      for (Value* input : instruction.operand_values()) {
        const auto* source = llvm::dyn_cast<Instruction>(input);
        const auto used_by_call = [&](const llvm::User* user) {
          return !body.contains(llvm::cast<Instruction>(user)->getParent());
        };
        const auto* local = llvm::dyn_cast<llvm::AllocaInst>(input);
        const bool own_local = local && (std::ranges::none_of(input->users(), used_by_call) ||
                                         (!is_live(*local, &resumed) && !is_live(*local, unstarted)));
        if (llvm::isa<llvm::Argument>(input) || (source && !body.contains(source->getParent()) && !own_local))
          captures.insert(input);
      }
    }
  }
  return captures;
}

llvm::Function* clone_body(Program& program, llvm::Function& function, BasicBlock& resumed, const char* suffix,
                           const llvm::SetVector<Value*>& captures) {
  llvm::LLVMContext& context = function.getContext();
  auto* body = llvm::Function::Create(
      llvm::FunctionType::get(llvm::Type::getVoidTy(context), {llvm::PointerType::getUnqual(context)}, false),
      llvm::GlobalValue::ExternalLinkage, function.getName() + suffix, program.module);
  Builder builder(program, BasicBlock::Create(context, "", body));
  Value* saved = builder.load_pointer(builder.at(builder.argument(0), layout::kJobCaptures));
  std::vector<Value*> loaded;
  llvm::ValueToValueMapTy copies;
  for (llvm::Argument& parameter : function.args()) copies[&parameter] = llvm::PoisonValue::get(parameter.getType());
  for (Value* capture : captures) {
    loaded.push_back(builder.CreateLoad(capture->getType(), builder.at(saved, 16 * std::ssize(loaded))));
    if (llvm::isa<llvm::Argument>(capture)) copies[capture] = loaded.back();
  }
  llvm::SmallVector<llvm::ReturnInst*> returns;
  llvm::CloneFunctionInto(body, &function, copies, llvm::CloneFunctionChangeType::LocalChangesOnly, returns);
  body->setAttributes({});
  for (std::size_t index = 0; index < captures.size(); ++index) {
    if (copies[captures[index]] != loaded[index]) copies[captures[index]]->replaceAllUsesWith(loaded[index]);
  }
  for (Instruction& instruction :
       llvm::make_early_inc_range(*llvm::cast<BasicBlock>(copies[&function.getEntryBlock()]))) {
    if (llvm::isa<llvm::AllocaInst>(instruction))
      instruction.moveBefore(*builder.GetInsertBlock(), builder.GetInsertBlock()->begin());
  }
  builder.CreateBr(llvm::cast<BasicBlock>(copies[&resumed]));
  for (llvm::ReturnInst* old : returns) llvm::ReplaceInstWithInst(old, llvm::ReturnInst::Create(context));
  llvm::EliminateUnreachableBlocks(*body);
  return body;
}

/// The instruction that runs next if nothing throws; null at a branch or at the function's end.
const Instruction* next_after(const Instruction& instruction) {
  if (!instruction.isTerminator()) return instruction.getNextNode();
  const auto* invoke = llvm::dyn_cast<llvm::InvokeInst>(&instruction);
  const BasicBlock* next = invoke ? invoke->getNormalDest() : instruction.getParent()->getSingleSuccessor();
  return next && next->getSinglePredecessor() ? &next->front() : nullptr;
}

/// Whether the call's result is awaited before anything else happens, as in `co_await f()`.
bool awaited_at_once(const Program& program, const CallBase& call) {
  const Value* memory = call.hasStructRetAttr() ? call.getArgOperand(0) : nullptr;
  for (const Instruction* next = next_after(call); next; next = next_after(*next)) {
    if (calls(program, *next, "__riffle::Promise", "await_transform"))
      return llvm::is_contained(next->operand_values(), memory);
    const auto* store = llvm::dyn_cast<llvm::StoreInst>(next);
    const auto* part = store ? llvm::dyn_cast<llvm::ExtractValueInst>(store->getValueOperand()) : nullptr;
    if (store && (part ? part->getAggregateOperand() : store->getValueOperand()) == &call) {
      memory = llvm::getUnderlyingObject(store->getPointerOperand());
      continue;
    }
    // Only the compiler's own flags, which say what to destroy, are single bits in memory.
    const bool unseen = store ? store->getValueOperand()->getType()->isIntegerTy(1)
                              : !next->mayReadOrWriteMemory() || next->isLifetimeStartOrEnd();
    if (!unseen) return false;
  }
  return false;
}

/// The first word of the awaitable that a call has just returned; null if it has none.
Value* awaitable_word(Builder& builder, CallBase& call) {
  const llvm::Function* callee = direct_callee(call);
  if (call.hasStructRetAttr() || (callee && callee->hasStructRetAttr()))
    return builder.load_pointer(call.getArgOperand(0));
  Value* word = call.getType()->isStructTy() ? builder.CreateExtractValue(&call, 0) : &call;
  return word->getType()->isPointerTy() ? word : nullptr;
}

}  // namespace

CallBase* start_of_coroutine(const Program& program, llvm::Function& function) {
  for (Instruction& instruction : llvm::instructions(function)) {
    if (calls(program, instruction, "__riffle::Start::await_resume", "")) return llvm::cast<CallBase>(&instruction);
  }
  return nullptr;
}

bool tells_promise(const Program& program, const BasicBlock& handler) {
  return std::ranges::any_of(handler, [&](const Instruction& instruction) {
    return calls(program, instruction, "", "::unhandled_exception");
  });
}

bool ends_coroutine(const Program& program, llvm::LandingPadInst& pad) {
  const llvm::StringRef symbol = pad.getFunction()->getName();
  if (pad.getNumClauses() != 1 || whole_coroutine(symbol) == symbol) return false;
  const auto blocks = llvm::depth_first(pad.getParent());
  const auto handler = llvm::find_if(blocks, [](const BasicBlock* block) { return begins_catch(*block); });
  return handler != blocks.end() && tells_promise(program, **handler);
}

void split_coroutine(Program& program, llvm::Function& function) {
  BasicBlock* unstarted = way_out_before_start(program, function);
  BasicBlock* returning = remove_suspensions(function);
  CallBase& start = *start_of_coroutine(program, function);
  BasicBlock* last = start.getParent();
  BasicBlock& resumed = *last->splitBasicBlock(&start);
  const llvm::SetVector<Value*> captures = captures_of(function, resumed, unstarted);
  llvm::Function* body = clone_body(program, function, resumed, ".resume", captures);
  llvm::Function* discard = unstarted ? clone_body(program, function, *unstarted, ".destroy", captures) : nullptr;

  last->getTerminator()->eraseFromParent();
  Builder builder(program, last);
  builder.SetCurrentDebugLocation(start.getDebugLoc());
  Value* saved = builder.allocate();
  for (std::int64_t offset = 0; Value * capture : captures)
    builder.CreateStore(capture, builder.at(saved, std::exchange(offset, offset + 16)));
  Value* job = builder.load_pointer(start.getArgOperand(0));
  builder.CreateStore(body, builder.at(job, layout::kJobRun));
  if (discard) builder.CreateStore(discard, builder.at(job, layout::kJobDiscard));
  builder.CreateStore(saved, builder.at(job, layout::kJobCaptures));
  builder.when(builder.CreateIsNotNull(builder.CreateLoad(builder.getInt8Ty(), builder.at(start.getArgOperand(0), 8))),
               [&] { builder.CreateCall(program.module.getFunction("__riffle_model_start_eagerly"), {job}); });
  // If the body never ends, Clang has generated no block by which the call returns.
  returning ? static_cast<void>(builder.CreateBr(returning)) : static_cast<void>(builder.CreateRetVoid());
  llvm::EliminateUnreachableBlocks(function);
}

void await_handler(Program& program, Builder& builder, CallBase& call, const TypeKey& result) {
  const Type& type = program.catalog.type(result);
  if (llvm::Function* driver = driver_of(program, result)) {
    const bool in_memory = direct_callee(call)->hasStructRetAttr();
    Value* task = in_memory ? call.getArgOperand(0) : builder.scratch(type.size);
    if (!call.getType()->isVoidTy()) builder.CreateStore(&call, task);
    builder.CreateCall(driver, {task});
  } else if (has_frame(*direct_callee(call))) {
    if (!result.empty()) builder.unsupported(builder.null(), "a handler whose coroutine has this result");
  } else if (Value* word = type.awaitable || direct_callee(call)->isPresplitCoroutine() ? awaitable_word(builder, call)
                                                                                        : nullptr) {
    builder.CreateCall(program.module.getFunction("__riffle_model_await_handler"), {word});
  }
}

void start_eager_coroutines(Program& program, llvm::Function& function) {
  const Function* caller = program.described(function);
  if (!caller || !caller->user) return;
  std::vector<CallBase*> eager;
  for (Instruction& instruction : llvm::instructions(function)) {
    auto* call = llvm::dyn_cast<CallBase>(&instruction);
    const Function* callee = call && direct_callee(*call) ? program.described(*direct_callee(*call)) : nullptr;
    if (callee && callee->user && program.catalog.type(callee->result).eager && !awaited_at_once(program, *call) &&
        (!driver_of(program, callee->result) ||
         program.bindings.stores.contains(direct_callee(*call)->getName().str())))
      eager.push_back(call);
  }
  for (CallBase* call : eager) {
    const auto* invoke = llvm::dyn_cast<llvm::InvokeInst>(call);
    Builder builder(program, invoke ? &*invoke->getNormalDest()->getFirstInsertionPt() : call->getNextNode());
    builder.SetCurrentDebugLocation(call->getDebugLoc());
    if (Value* word = awaitable_word(builder, *call))
      builder.CreateCall(program.module.getFunction("__riffle_model_start_eagerly"), {word});
  }
}

}  // namespace riffle::extractor
