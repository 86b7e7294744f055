#include "extractor/prepare/exceptions.hpp"

#include <fmt/core.h>
#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

#include "extractor/prepare/coroutines.hpp"
#include "extractor/prepare/rewriting.hpp"
#include "extractor/prepare/type_infos.hpp"

namespace riffle::extractor {

using llvm::CallBase;
using llvm::Instruction;
using llvm::StringRef;
using llvm::Value;

namespace {

// The header, as in library/models/exceptions.hpp.
constexpr std::int64_t kType = 8;
constexpr std::int64_t kDestructor = 16;
// In a standard exception, after its virtual table and its message.
constexpr std::int64_t kErrorCode = 16;
// Room for the virtual functions that a library adds to those of std::exception.
constexpr std::size_t kStandardTableSize = 12;

constexpr const char* kBeginsCatch = "riffle.begins-catch";
constexpr const char* kEndsCatch = "riffle.ends-catch";
constexpr const char* kReadsCaught = "riffle.reads-caught";

const model::Wider kUnknownBases{"Exceptions",
                                 "The source that defines the virtual functions of this exception's class is missing, "
                                 "so which clause catches it is a guess. Add that source."};

/// The mangled type that one of the libraries' helpers throws.
std::optional<std::string> thrown_by(StringRef symbol, StringRef name) {
  if (symbol == "__cxa_bad_cast") return "St8bad_cast";
  if (symbol == "__cxa_bad_typeid") return "St10bad_typeid";
  if (symbol == "__cxa_throw_bad_array_new_length") return "St20bad_array_new_length";
  if (!name.consume_front("std::__throw_") || name.contains("::")) return std::nullopt;
  if (name.ends_with("failure")) return "NSt8ios_base7failureB5cxx11E";
  name.consume_back("_fmt");
  return fmt::format("St{}{}", name.size(), name.str());
}

bool is_out_of_memory(StringRef type) { return type.contains("length") || type.contains("bad_alloc"); }

// Clang enters a typed clause where a comparison with the type's number succeeds.
TypeInfo* clause_of(const llvm::BasicBlock* block) {
  using namespace llvm::PatternMatch;
  for (; !block->isLandingPad() && block->getSinglePredecessor(); block = block->getSinglePredecessor()) {
    const auto* branch = llvm::dyn_cast<llvm::BranchInst>(block->getSinglePredecessor()->getTerminator());
    if (!branch || branch->isUnconditional()) continue;
    const auto* test = llvm::dyn_cast<llvm::ICmpInst>(branch->getCondition());
    Value* type = nullptr;
    return test && branch->getSuccessor(0) == block &&
                   match(test->getOperand(1), m_Intrinsic<llvm::Intrinsic::eh_typeid_for>(m_Value(type)))
               ? llvm::dyn_cast<TypeInfo>(type)
               : nullptr;
  }
  return nullptr;
}

/// What riffle cannot follow among the clauses of a pad that has some; null if it follows them all.
const char* unsupported_clause(const llvm::LandingPadInst& pad) {
  const unsigned last = pad.getNumClauses() - 1;
  if (pad.isFilter(last) && pad.getClause(last)->getType()->getArrayNumElements() != 0)
    return "an exception that meets a dynamic exception specification";
  const auto of_member_pointer = [](const Value* clause) { return clause->getName().starts_with("_ZTIM"); };
  return llvm::any_of(pad.operand_values(), of_member_pointer)
             ? "an exception that meets a clause for a pointer to a member"
             : nullptr;
}

class ExceptionRewriter {
 public:
  ExceptionRewriter(Program& program, llvm::Function& function)
      : program_(program), function_(function), described_(program.described(function)) {}

  void run() {
    if (function_.getName() == "main" || (described_ && described_->name == "__riffle::run_thread")) guard_thread();
    if (function_.hasPersonalityFn()) rewrite_catches();
    for (Instruction* instruction : instructions_of(function_)) {
      if (auto* call = llvm::dyn_cast<CallBase>(instruction); call && direct_callee(*call)) rewrite(*call);
    }
  }

 private:
  struct Catch {
    Value* exception;
    Value* outer;
  };

  // An exception that leaves `main` or a thread's function terminates.
  void guard_thread() {
    const std::vector<Instruction*> all = instructions_of(function_);
    llvm::LandingPadInst* pad = add_cleanup_pad(function_);
    llvm::IRBuilder<>(pad->getParent()).CreateResume(pad);
    for (Instruction* instruction : all) {
      if (auto* call = llvm::dyn_cast<llvm::CallInst>(instruction);
          call && !call->doesNotThrow() && !call->isInlineAsm())
        llvm::changeToInvokeAndSplitBasicBlock(call, pad->getParent());
    }
    for (llvm::BasicBlock& block : function_) {
      if (!llvm::isa<llvm::ResumeInst>(block.getTerminator())) continue;
      Builder builder(program_, block.getTerminator());
      if (llvm::DISubprogram* source = function_.getSubprogram())
        builder.SetCurrentDebugLocation(llvm::DILocation::get(function_.getContext(), source->getLine(), 1, source));
      builder.CreateCall(runtime_function(program_, "leave_by_exception"));
    }
  }

  bool is_written_catch_all(const llvm::BasicBlock& block) const {
    return begins_catch(block) && !clause_of(&block) && !tells_promise(program_, block);
  }

  // Inlining appends the clauses of outer pads, so the first marker is the innermost.
  void mark(llvm::LandingPadInst& pad) {
    if (pad.getNumClauses() == 0) return;
    const auto add = [&](const char* marker) {
      pad.addClause(program_.module.getOrInsertGlobal(marker, pad.getType()->getStructElementType(1)));
    };
    const unsigned last = pad.getNumClauses() - 1;
    if (const char* construct = unsupported_clause(pad)) {
      Builder builder(program_, pad.getNextNode());
      builder.unsupported(builder.null(), construct);
    }
    if (calls_in(*pad.getParent(), "__clang_call_terminate") || (last == 0 && pad.isFilter(0)))
      return add(kNoThrowMarker);
    if (!described_ || !described_->user || ends_coroutine(program_, pad)) return;
    const bool takes_all = pad.isCatch(last) && pad.getClause(last)->isNullValue();
    add(kTryMarker);
    if (takes_all && llvm::any_of(llvm::depth_first(pad.getParent()),
                                  [&](const llvm::BasicBlock* block) { return is_written_catch_all(*block); }))
      add(kCatchAllMarker);
  }

  static Value* handled(Builder& builder) { return thread_variable(builder, "handled_exception", builder.getPtrTy()); }
  static Value* uncaught(Builder& builder) {
    return thread_variable(builder, "uncaught_exceptions", builder.getInt32Ty());
  }

  // Keeps the count for std::uncaught_exceptions. Code can see an exception in flight only between a landing pad and
  // the resume or catch that follows, so the count is changed there and not at the throw.
  void count_uncaught(Instruction& before, int change) {
    if (!program_.mentions("_ZSt19uncaught_exceptionsv") && !program_.mentions("_ZSt18uncaught_exceptionv")) return;
    Builder builder(program_, &before);
    Value* count = uncaught(builder);
    builder.CreateStore(builder.CreateAdd(builder.CreateLoad(builder.getInt32Ty(), count), builder.getInt32(change)),
                        count);
  }

  /// What a clause binds: a base of the object, or the thrown pointer as a pointer to a base.
  Value* bound_by(Builder& builder, TypeInfo* clause, Value* exception) {
    Value* object = builder.at(exception, kThrownObject);
    if (!clause) return object;
    if (is_pointer(*clause)) object = builder.load_pointer(object);
    std::vector<std::pair<TypeInfo*, Subobject>> moved;
    for (TypeInfo* thrown : type_infos(program_.module)) {
      if (const std::optional<Subobject> part = caught_part(*thrown, *clause); part && part->offset() != 0)
        moved.emplace_back(thrown, *part);
    }
    if (moved.empty()) return object;
    Synthesizer synthesizer(program_);
    const auto write = [&](Builder& inner) {
      inner.when(inner.CreateAnd(inner.is_object(inner.argument(0)), inner.is_object(inner.argument(1))), [&] {
        Value* type = inner.load_pointer(inner.at(inner.argument(0), kType));
        for (const auto& [thrown, part] : moved)
          inner.when(inner.CreateICmpEQ(type, thrown),
                     [&] { inner.CreateRet(part.address_in(inner, inner.argument(1))); });
      });
      inner.CreateRet(inner.argument(1));
    };
    llvm::Function* adjust = synthesizer.function("catch." + clause->getName().str(), synthesizer.pointer(),
                                                  {synthesizer.pointer(), synthesizer.pointer()}, write);
    synthesizer.complete(*adjust);
    return builder.CreateCall(adjust, {exception, object});
  }

  void rewrite_catches() {
    const std::vector<Instruction*> all = instructions_of(function_);
    for (Instruction* instruction : all) {
      if (auto* pad = llvm::dyn_cast<llvm::LandingPadInst>(instruction)) {
        mark(*pad);
        count_uncaught(*pad->getNextNode(), 1);
      }
      if (llvm::isa<llvm::ResumeInst>(instruction)) count_uncaught(*instruction, -1);
    }
    const auto scopes = innermost_scopes(function_, [](const Instruction& instruction) {
      const StringRef name = callee_name(instruction);
      return name == "__cxa_begin_catch" ? Bracket::Opens : name == "__cxa_end_catch" ? Bracket::Closes : Bracket::None;
    });
    llvm::DenseMap<const Instruction*, Catch> catches;
    std::vector<std::pair<CallBase*, Value*>> results;
    for (Instruction* instruction : all) {
      const StringRef name = callee_name(*instruction);
      if (name != "__cxa_begin_catch" && name != "__cxa_get_exception_ptr") continue;
      auto& call = llvm::cast<CallBase>(*instruction);
      Builder builder(program_, &call);
      Value* exception = call.getArgOperand(0);
      if (name == "__cxa_begin_catch") {
        Value* current = handled(builder);
        catches[&call] = {exception, builder.load_pointer(current)};
        set_text(*builder.CreateStore(exception, current), kBeginsCatch, "yes");
        count_uncaught(call, -1);
      }
      results.emplace_back(&call,
                           call.use_empty() ? nullptr : bound_by(builder, clause_of(call.getParent()), exception));
    }
    for (Instruction* instruction : all) {
      const auto around = catches.find(scopes.lookup(instruction));
      const StringRef name = callee_name(*instruction);
      if (around == catches.end() || (name != "__cxa_rethrow" && name != "__cxa_end_catch")) continue;
      auto& call = llvm::cast<CallBase>(*instruction);
      Builder builder(program_, &call);
      if (name == "__cxa_rethrow") {
        builder.CreateCall(runtime_function(program_, "retain_exception"), {around->second.exception})->setIsNoInline();
        throw_instead(call, "rethrow", {around->second.exception});
      } else {
        set_text(*builder.CreateStore(around->second.outer, handled(builder)), kEndsCatch, "yes");
        builder.CreateCall(runtime_function(program_, "release_exception"), {around->second.exception})
            ->setIsNoInline();
        results.emplace_back(&call, nullptr);
      }
    }
    for (const auto& [call, result] : results) replace_call(*call, result);
  }

  void throw_instead(CallBase& call, std::string_view primitive, llvm::ArrayRef<Value*> arguments) {
    Builder builder(program_, &call);
    llvm::CallInst* thrown = emit(builder, primitive, nullptr, arguments);
    redirect_call(call, {thrown->getFunctionType(), thrown->getCalledOperand()}, arguments);
    thrown->eraseFromParent();
  }

  // The virtual table of a standard exception is not in the module. This substitute gives `typeid` its answer, and its
  // functions have no body.
  Value* standard_table(Builder& builder, TypeInfo& type) {
    auto* layout = llvm::ArrayType::get(builder.getPtrTy(), kStandardTableSize);
    auto* table = llvm::cast<llvm::GlobalVariable>(
        program_.module.getOrInsertGlobal(("riffle.table." + type.getName()).str(), layout));
    auto* outside = llvm::cast<llvm::Constant>(
        program_.module.getOrInsertFunction("_ZNKSt9exception4whatEv", builder.getPtrTy(), builder.getPtrTy())
            .getCallee());
    std::vector<llvm::Constant*> entries{llvm::cast<llvm::Constant>(builder.null()), &type};
    entries.resize(kStandardTableSize, outside);
    table->setInitializer(llvm::ConstantArray::get(layout, entries));
    table->setConstant(true);
    return builder.at(table, 16);
  }

  void throw_object(CallBase& call, Value* exception, Value* type, Value* destructor) {
    Builder builder(program_, &call);
    builder.CreateStore(builder.getInt64(1), exception);
    builder.CreateStore(type, builder.at(exception, kType));
    builder.CreateStore(destructor, builder.at(exception, kDestructor));
    auto* known = llvm::dyn_cast<TypeInfo>(type);
    if (known && !known->hasInitializer() && caught_part(*known, *type_info(program_.module, "St9exception")))
      builder.CreateStore(standard_table(builder, *known), builder.at(exception, kThrownObject));
    if (known && has_known_bases(*known)) return throw_instead(call, "throw", {exception, type});
    builder.approximate(kUnknownBases);
    throw_instead(call, "throw", {exception});
  }

  void throw_standard(CallBase& call, StringRef type, Value* code = nullptr, Value* category = nullptr) {
    Builder builder(program_, &call);
    Value* exception = builder.allocate();
    builder.forget(builder.at(exception, kThrownObject), code ? kErrorCode : 2 * kErrorCode);
    if (code) {
      builder.CreateStore(code, builder.at(exception, kThrownObject + kErrorCode));
      builder.CreateStore(category, builder.at(exception, kThrownObject + kErrorCode + 8));
    }
    throw_object(call, exception, type_info(program_.module, type), builder.null());
  }

  // Allocation is taken to succeed. So bad_alloc and length_error are thrown only if some clause names them.
  bool is_expected(StringRef type) {
    TypeInfo* thrown = type_info(program_.module, type);
    std::vector<TypeInfo*> clauses = catchers_of(*thrown);
    clauses.push_back(thrown);
    return std::ranges::any_of(clauses, [](const TypeInfo* clause) {
      return clause->getName() != "_ZTISt9exception" &&
             llvm::any_of(clause->users(), llvm::IsaPred<llvm::LandingPadInst>);
    });
  }

  Value* current_exception(Builder& builder) {
    auto* exception = llvm::cast<Instruction>(builder.load_pointer(handled(builder)));
    set_text(*exception, kReadsCaught, "yes");
    builder.CreateCall(runtime_function(program_, "retain_exception"), {exception})->setIsNoInline();
    return exception;
  }

  void rethrow_outside_catch(CallBase& call) {
    Builder builder(program_, &call);
    Value* exception = current_exception(builder);
    builder.SetInsertPoint(
        llvm::SplitBlockAndInsertIfThen(builder.CreateIsNull(exception), &call, /*Unreachable=*/true));
    emit(builder, "terminate", nullptr,
         {builder.CreateGlobalString("`throw;` is reached while no exception is handled, which calls std::terminate")});
    throw_instead(call, "rethrow", {exception});
  }

  void rewrite(CallBase& call) {
    const llvm::Function& callee = *direct_callee(call);
    const StringRef symbol = callee.getName();
    const auto argument = [&](unsigned index) { return call.getArgOperand(index); };
    Builder builder(program_, &call);
    if (symbol == "__cxa_allocate_exception") return replace_call(call, builder.at(builder.allocate(), kThrownObject));
    if (symbol == "__cxa_throw")
      return throw_object(call, builder.at(argument(0), -kThrownObject), argument(1), argument(2));
    if (symbol == "__cxa_rethrow") return rethrow_outside_catch(call);
    if (symbol == "__cxa_free_exception" || symbol == "__cxa_end_catch") return replace_call(call, nullptr);
    if (symbol == "__riffle_caught") return replace_call(call, current_exception(builder));
    if (symbol == "_ZSt19uncaught_exceptionsv" || symbol == "_ZSt18uncaught_exceptionv") {
      Value* count = builder.CreateLoad(builder.getInt32Ty(), uncaught(builder));
      return replace_call(call, call.getType()->isIntegerTy(1) ? builder.CreateIsNotNull(count) : count);
    }
    if (StringRef type; symbol == "__riffle_throw_named" || symbol == "__riffle_throw_coded") {
      llvm::getConstantStringInfo(argument(0), type);
      type = declare_bases(program_.module, type);
      return call.arg_size() == 1 ? throw_standard(call, type) : throw_standard(call, type, argument(1), argument(2));
    }
    if (symbol == "__dynamic_cast") {
      llvm::Function* cast =
          dynamic_cast_between(program_, *llvm::cast<TypeInfo>(argument(1)), *llvm::cast<TypeInfo>(argument(2)));
      return redirect_call(call, cast, {argument(0)});
    }
    if (!callee.doesNotReturn() && !call.doesNotReturn()) return;
    const Function* described = program_.described(callee);
    const std::optional<std::string> type = thrown_by(symbol, described ? described->name : "");
    if (!type || program_.bindings.replaced.contains(symbol.str())) return;
    if (is_out_of_memory(*type) && !is_expected(*type)) return replace_call(call, nullptr);
    if (callee.isDeclaration()) throw_standard(call, *type);
  }

  Program& program_;
  llvm::Function& function_;
  const Function* described_;
};

}  // namespace

void rewrite_exceptions(Program& program, llvm::Function& function) { ExceptionRewriter(program, function).run(); }

void resolve_caught_exceptions(llvm::Function& function) {
  if (!function.hasPersonalityFn()) return;
  const unsigned reads = function.getContext().getMDKindID(kReadsCaught);
  std::vector<Instruction*> uses = instructions_of(function);
  std::erase_if(uses, [&](const Instruction* instruction) { return !instruction->hasMetadata(reads); });
  if (uses.empty()) return;
  const auto scopes = innermost_scopes(function, [](const Instruction& instruction) {
    return instruction.hasMetadata(kBeginsCatch) ? Bracket::Opens
           : instruction.hasMetadata(kEndsCatch) ? Bracket::Closes
                                                 : Bracket::None;
  });
  for (Instruction* use : uses) {
    auto* begin = llvm::cast_or_null<llvm::StoreInst>(scopes.lookup(use));
    if (!begin) continue;
    use->replaceAllUsesWith(begin->getValueOperand());
    use->eraseFromParent();
  }
}

}  // namespace riffle::extractor
