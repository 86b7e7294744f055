#include "extractor/prepare/lifetimes.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/EscapeEnumerator.h>

#include <algorithm>

#include "extractor/prepare/alternatives.hpp"
#include "extractor/prepare/rewriting.hpp"
#include "extractor/variable_names.hpp"
#include "extractor/virtual_deletes.hpp"

namespace riffle::extractor {

using llvm::CallBase;
using llvm::Instruction;
using model::LifeEvent;
using Role = Function::Role;

namespace {

/// On a local of the user's that has yet to be given its end.
constexpr const char* kOwnLocalMetadata = "riffle.own-local";

/// Up to the end of its last member. What lies in the padding after that, or in an empty class, is another object's.
std::int64_t data_size(const Catalog& catalog, const Type& type) {
  if (type.kind != Type::Kind::Record || (!type.user && type.size > 1)) return type.size;
  std::int64_t size = type.dynamic ? 8 : 0;
  for (const Field& field : type.fields) {
    const std::int64_t own = field.bit_width != 0 ? 1 : data_size(catalog, catalog.type(field.type));
    if (own != 0) size = std::max(size, field.offset + own);
  }
  return size;
}

std::int64_t size_of_receiver(const Catalog& catalog, const Function& method) {
  return method.parameters.empty() ? 0
                                   : data_size(catalog, catalog.type(catalog.type(method.parameters[0].type).element));
}

const Function* described_callee(const Program& program, const Instruction& instruction) {
  const auto* call = llvm::dyn_cast<CallBase>(&instruction);
  const llvm::Function* callee = call ? direct_callee(*call) : nullptr;
  return callee ? program.described(*callee) : nullptr;
}

/// The place where the code goes on when the call has returned.
Instruction* after(CallBase& call) {
  auto* invoke = llvm::dyn_cast<llvm::InvokeInst>(&call);
  return invoke ? &*invoke->getNormalDest()->getFirstInsertionPt() : call.getNextNode();
}

// The pointer is lost to sight inside a model, or in a function with no body.
void check_references(Program& program, CallBase& call) {
  const llvm::Function* callee = direct_callee(call);
  if (call.isIndirectCall() && !call.hasFnAttr(kVirtualCall))
    Builder(program, &call).touch(call.getCalledOperand(), 0, 0);
  const Function* described = callee ? program.described(*callee) : nullptr;
  if (!described || (described->user && !callee->isDeclaration())) return;
  for (unsigned index = 0; index < call.arg_size(); ++index) {
    llvm::Value* pointer = call.getArgOperand(index);
    const bool needed =
        call.getParamDereferenceableBytes(index) != 0 || call.paramHasAttr(index, llvm::Attribute::NonNull);
    if (needed && !llvm::isa<llvm::AllocaInst, llvm::Constant>(pointer)) Builder(program, &call).touch(pointer, 0, 0);
  }
}

/// Where in its object the member lies that this call destroys, if it destroys one.
std::optional<std::int64_t> member_destroyed_by(const Program& program, const Instruction& call, const TypeKey& whole) {
  const Function* callee = described_callee(program, call);
  const auto* member = llvm::isa<CallBase>(call) && llvm::cast<CallBase>(call).arg_size() == 1
                           ? llvm::dyn_cast<llvm::GetElementPtrInst>(call.getOperand(0))
                           : nullptr;
  llvm::APInt offset(64, 0);
  const bool destroys = callee && (callee->role == Role::Destructor || callee->name.starts_with("__riffle"));
  return destroys && member && text_of(*member, kViewMetadata) == whole &&
                 member->accumulateConstantOffset(program.module.getDataLayout(), offset)
             ? std::optional(offset.getSExtValue())
             : std::nullopt;
}

// A lock may have no destructor to call, but it dies in its turn like any other member. So one that is declared after a
// jthread is gone before that is joined.
void end_locks_in_turn(Program& program, llvm::Function& destructor, const TypeKey& whole) {
  const std::vector<Field>& fields = program.catalog.type(whole).fields;
  std::vector<std::pair<Instruction*, std::int64_t>> calls;
  for (Instruction& instruction : llvm::instructions(destructor)) {
    if (const auto offset = member_destroyed_by(program, instruction, whole)) calls.emplace_back(&instruction, *offset);
  }
  for (const auto& [call, offset] : calls) {
    Builder builder(program, call);
    for (const Field& field : fields) {
      const auto is_nearer = [&](const auto& other) { return other.second > offset && other.second <= field.offset; };
      const Type& type = program.catalog.type(field.type);
      if (type.family == Family::Sync && field.offset > offset && std::ranges::none_of(calls, is_nearer))
        builder.change_life(LifeEvent::End, builder.at(call->getOperand(0), field.offset - offset), type.size);
    }
  }
}

/// False if something other than a mark needs the local to stay in memory.
bool find_marks(llvm::Value& address, std::vector<Instruction*>& marks) {
  return llvm::all_of(address.uses(), [&](llvm::Use& use) {
    auto* user = llvm::cast<Instruction>(use.getUser());
    if (lends_by_tag(*user)) {
      if (use.getOperandNo() == 1) marks.push_back(user);
      return use.getOperandNo() == 1 || find_marks(*user, marks);
    }
    if (is_mark(*user)) marks.push_back(user);
    if (llvm::isa<llvm::GetElementPtrInst>(user)) return find_marks(*user, marks);
    if (llvm::isa<llvm::StoreInst>(user)) return use.getOperandNo() == 1;
    return is_mark(*user) || llvm::isa<llvm::LoadInst, llvm::MemIntrinsic>(user) || user->isLifetimeStartOrEnd();
  });
}

}  // namespace

bool is_mark(const Instruction& instruction) {
  return is(instruction, Intrinsic::Life) || is(instruction, Intrinsic::Touch);
}

void drop_scopes(llvm::Function& function) {
  for (Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    if (instruction.isLifetimeStartOrEnd()) instruction.eraseFromParent();
  }
}

void mark_special_member(Program& program, llvm::Function& function) {
  const Function& described = *program.described(function);
  if (described.role != Role::Constructor && described.role != Role::Destructor) return;
  // Clang emits several variants, of which the others call the one that does the work. One that is given the tables of
  // virtual bases does not know where those lie.
  const auto is_variant = [&](const Instruction& one) {
    const Function* callee = described_callee(program, one);
    return callee && callee->key == described.key;
  };
  const bool destroys = described.role == Role::Destructor;
  const std::int64_t size = size_of_receiver(program.catalog, described);
  if (size == 0 || (destroys && function.arg_size() != 1) || llvm::any_of(llvm::instructions(function), is_variant))
    return;
  if (destroys) end_locks_in_turn(program, function, program.catalog.type(described.parameters[0].type).element);
  for (Instruction* instruction : destroys ? instructions_of(function) : std::vector<Instruction*>()) {
    if (llvm::isa<llvm::ReturnInst>(instruction))
      Builder(program, instruction).change_life(LifeEvent::Vacate, function.getArg(0), size);
    const Function* callee = described_callee(program, *instruction);
    auto* member = callee && callee->role == Role::Destructor && callee->user
                       ? llvm::dyn_cast<Instruction>(instruction->getOperand(0))
                       : nullptr;
    if (!member || !member->hasMetadata(kViewMetadata) || size_of_receiver(program.catalog, *callee) == 0) continue;
    Builder builder(program, after(*llvm::cast<CallBase>(instruction)));
    builder.SetCurrentDebugLocation(instruction->getDebugLoc());
    builder.change_life(LifeEvent::End, member, size_of_receiver(program.catalog, *callee));
  }
  Builder builder(program, &*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  builder.at_start_of(function);
  builder.change_life(destroys ? LifeEvent::Dying : LifeEvent::Begin, function.getArg(0), size);
}

void mark_own_local(Instruction& local) { set_text(local, kOwnLocalMetadata, "yes"); }

void mark_lives(Program& program, llvm::Function& function, bool starts_coroutine) {
  for (Instruction* instruction : instructions_of(function)) {
    if (llvm::isa<llvm::AllocaInst>(instruction) && !starts_coroutine) mark_own_local(*instruction);
    auto* call = llvm::dyn_cast<CallBase>(instruction);
    if (call) check_references(program, *call);
    if (call && starts_coroutine && call->getIntrinsicID() == llvm::Intrinsic::lifetime_end) call->eraseFromParent();
  }
  check_alternatives(program, function);
  mark_special_member(program, function);
}

void mark_birth_in_stub(const Program& program, Builder& builder, const Function& described) {
  if (!described.has_signature) return;
  const std::int64_t size = described.role == Role::Constructor ? size_of_receiver(program.catalog, described)
                            : described.result_in_memory
                                ? data_size(program.catalog, program.catalog.type(described.result))
                                : 0;
  if (size != 0) builder.change_life(LifeEvent::Begin, builder.argument(0), size);
}

void free_after_virtual_deletes(Program& program, llvm::Function& function) {
  for (Instruction* instruction : instructions_of(function)) {
    if (!instruction->hasMetadata(kDeletesMetadata)) continue;
    auto& call = *llvm::cast<CallBase>(instruction);
    Builder builder(program, after(call));
    builder.SetCurrentDebugLocation(call.getDebugLoc());
    llvm::Value* is_outside =
        builder.CreateIsNull(emit(builder, "is_known", builder.getInt32Ty(), {call.getCalledOperand()}));
    builder.change_life(LifeEvent::Free, builder.CreateSelect(is_outside, call.getArgOperand(0), builder.null()), 0);
  }
}

void mark_bookkeeping(llvm::Function& generated) {
  for (Instruction& instruction : llvm::instructions(generated)) {
    if (llvm::isa<llvm::LoadInst, llvm::StoreInst, llvm::MemIntrinsic>(instruction))
      set_text(instruction, kBookkeepingMetadata, "yes");
  }
}

void drop_marks_of_private_locals(llvm::Function& function) {
  std::vector<Instruction*> dropped;
  for (Instruction& local : function.getEntryBlock()) {
    std::vector<Instruction*> marks;
    if (llvm::isa<llvm::AllocaInst>(local) && find_marks(local, marks)) llvm::append_range(dropped, marks);
  }
  for (Instruction* mark : dropped) {
    if (lends_by_tag(*mark)) mark->replaceAllUsesWith(mark->getOperand(0));
    mark->eraseFromParent();
  }
}

void end_thread_locals(Program& program, Instruction& before) {
  const auto is_taken = [](llvm::User* address) {
    std::vector<Instruction*> marks;
    return !llvm::isa<Instruction>(address) || !find_marks(*address, marks);
  };
  Builder builder(program, &before);
  for (llvm::GlobalVariable& global : program.module.globals()) {
    if (global.isThreadLocal() && !global.hasMetadata(kRuntimeMetadata) && llvm::any_of(global.users(), is_taken))
      builder.change_life(LifeEvent::End, builder.CreateThreadLocalAddress(&global), model::kWholeObject);
  }
}

void end_locals(Program& program, llvm::Function& function) {
  std::vector<Instruction*> locals;
  for (Instruction* instruction : instructions_of(function)) {
    if (instruction->isLifetimeStartOrEnd()) {
      const bool starts = llvm::cast<CallBase>(instruction)->getIntrinsicID() == llvm::Intrinsic::lifetime_start;
      Builder(program, instruction)
          .change_life(starts ? LifeEvent::Begin : LifeEvent::End, instruction->getOperand(1), model::kWholeObject);
      instruction->eraseFromParent();
    } else if (instruction->hasMetadata(kOwnLocalMetadata) && instruction->getParent()->isEntryBlock()) {
      instruction->setMetadata(kOwnLocalMetadata, nullptr);
      locals.push_back(instruction);
    }
  }
  if (locals.empty()) return;
  // Once the function is inlined into a loop, each call of it uses the same memory.
  for (Instruction* local : locals) {
    Instruction* start = local;
    while (llvm::isa<llvm::AllocaInst>(start)) start = start->getNextNode();
    Builder builder(program, start);
    builder.at_start_of(function);
    builder.change_life(LifeEvent::Begin, local, model::kWholeObject);
  }
  const bool named = std::ranges::any_of(locals, [](const Instruction* one) { return !variable_name(*one).empty(); });
  for (llvm::EscapeEnumerator exits(function, "", named); const llvm::IRBuilder<>* exit = exits.Next();) {
    Builder builder(program, &*exit->GetInsertPoint());
    for (Instruction* local : locals) builder.change_life(LifeEvent::End, local, model::kWholeObject);
  }
}

}  // namespace riffle::extractor
