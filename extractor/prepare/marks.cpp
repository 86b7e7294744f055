#include "extractor/prepare/marks.hpp"

#include <llvm/Analysis/CFG.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "extractor/prepare/synthesizer.hpp"
#include "extractor/variable_names.hpp"

namespace riffle::extractor {
namespace {

using llvm::Instruction;

/// Longer arrays are forgotten as a whole.
constexpr std::uint64_t kMaxUnsetOneByOne = 16;

bool is_declared(const llvm::AllocaInst& local) { return !variable_name(local).empty() && !local.isArrayAllocation(); }

bool initializes(const llvm::User& user, const llvm::AllocaInst& local, const Program& program) {
  if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(&user)) return store->getPointerOperand() == &local;
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&user);
  if (!call || call->arg_empty() || call->getArgOperand(0) != &local) return false;
  const Function* callee = direct_callee(*call) ? program.described(*direct_callee(*call)) : nullptr;
  return llvm::isa<llvm::MemIntrinsic>(call) || call->hasStructRetAttr() ||
         (callee && callee->role == Function::Role::Constructor);
}

bool initialized(const llvm::AllocaInst& local, const Program& program, const llvm::DominatorTree& dominators) {
  return local.use_empty() || llvm::any_of(local.users(), [&](const llvm::User* first) {
           return initializes(*first, local, program) && llvm::all_of(local.uses(), [&](const llvm::Use& use) {
                    return use.getUser() == first || llvm::cast<Instruction>(use.getUser())->isLifetimeStartOrEnd() ||
                           dominators.dominates(first, use);
                  });
         });
}

// A library's class is left alone: its constructor sets it, and its model starts from zeros.
bool is_users(const llvm::StructType& record, const Catalog& catalog) {
  llvm::StringRef name = record.hasName() ? record.getName() : "";
  if (!name.consume_front("struct.") && !name.consume_front("class.")) return false;
  name = name.split('.').first;
  name.consume_front("(anonymous namespace)::");
  return llvm::any_of(catalog.types, [&](const auto& one) { return one.second.user && name == one.second.name; });
}

void unset(Builder& builder, const Catalog& catalog, llvm::Value* address, llvm::Type* type, const std::string& name) {
  const llvm::DataLayout& layout = builder.GetInsertBlock()->getDataLayout();
  const auto size = static_cast<std::int64_t>(layout.getTypeAllocSize(type));
  if (auto* record = llvm::dyn_cast<llvm::StructType>(type)) {
    if (!is_users(*record, catalog)) return;
    for (unsigned index = 0; llvm::Type * part : record->elements()) {
      const auto offset = static_cast<std::int64_t>(layout.getStructLayout(record)->getElementOffset(index++));
      unset(builder, catalog, builder.at(address, offset), part, name);
    }
  } else if (type->isArrayTy() && type->getArrayNumElements() <= kMaxUnsetOneByOne) {
    const auto step = static_cast<std::int64_t>(layout.getTypeAllocSize(type->getArrayElementType()));
    for (std::int64_t offset = 0; offset < size; offset += step)
      unset(builder, catalog, builder.at(address, offset), type->getArrayElementType(), name);
  } else if (type->isArrayTy()) {
    if (!type->getArrayElementType()->isAggregateType())
      set_text(*emit(builder, "forget", nullptr, {address, builder.getInt64(size)}), kBlankMetadata, "yes");
  } else if (size <= 8 && !type->isVectorTy()) {
    // As a number, so that the analysis does not take every pointer that is set later for one from outside.
    auto* any = llvm::cast<Instruction>(builder.unknown(type->isPointerTy() ? builder.getInt64Ty() : type, name));
    set_text(*any, kBlankMetadata, "yes");
    builder.CreateStore(any, address);
  }
}

/// Whether a static local belongs to a function in the namespace `__riffle`, or to one whose name starts so.
bool in_models(llvm::StringRef symbol) {
  return symbol.consume_front("_ZZ") && symbol.ltrim("NK0123456789").starts_with("__riffle");
}

}  // namespace

void unset_locals(Program& program, llvm::Function& function) {
  const llvm::DominatorTree dominators(function);
  std::vector<llvm::AllocaInst*> locals;
  for (Instruction& instruction : function.getEntryBlock()) {
    auto* local = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
    if (local && is_declared(*local) && !initialized(*local, program, dominators)) locals.push_back(local);
  }
  for (llvm::AllocaInst* local : locals) {
    Instruction* start = local;
    while (llvm::isa<llvm::AllocaInst>(start)) start = start->getNextNode();
    Builder builder(program, start);
    unset(builder, program.catalog, local, local->getAllocatedType(), "the unset " + variable_name(*local).str());
  }
}

void retire_at_handler(Program& program, llvm::Function& function) {
  const auto is_handler = [&](const llvm::Function* one) {
    return one && llvm::any_of(program.bindings.handlers, [&](const std::vector<std::string>& symbols) {
             return llvm::is_contained(symbols, one->getName());
           });
  };
  if (!is_handler(&function)) {
    const Function& described = *program.described(function);
    if (described.role != Function::Role::Method || !llvm::StringRef(described.name).ends_with("operator()")) return;
    std::vector<const llvm::Function*> callees;
    for (const Instruction& instruction : llvm::instructions(function)) {
      const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
      const Function* callee = call && direct_callee(*call) ? program.described(*direct_callee(*call)) : nullptr;
      if (callee && callee->user) callees.push_back(direct_callee(*call));
    }
    llvm::SmallVector<std::pair<const llvm::BasicBlock*, const llvm::BasicBlock*>> loops;
    llvm::FindFunctionBackedges(function, loops);
    if (callees.size() != 1 || !is_handler(callees[0]) || !loops.empty()) return;
  }
  Builder builder(program, &*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  builder.at_start_of(function);
  emit(builder, "retire", nullptr, {});
}

// Clang loads the table from the very value that it passes as `this`. Code that indexes a table of its own reads the
// pointer from a variable twice, or goes through a struct's fields.
void mark_virtual_calls(llvm::Function& function) {
  for (Instruction& instruction : llvm::instructions(function)) {
    auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
    const auto* entry = call ? llvm::dyn_cast<llvm::LoadInst>(call->getCalledOperand()) : nullptr;
    if (!entry) continue;
    const auto* slot = llvm::dyn_cast<llvm::GetElementPtrInst>(entry->getPointerOperand());
    if (!slot || !slot->getSourceElementType()->isPointerTy() || !slot->hasAllConstantIndices()) continue;
    const auto* table = llvm::dyn_cast<llvm::LoadInst>(slot->getPointerOperand());
    const unsigned self = call->hasStructRetAttr() ? 1 : 0;
    if (table && self < call->arg_size() && call->getArgOperand(self) == table->getPointerOperand())
      call->addFnAttr(llvm::Attribute::get(call->getContext(), kVirtualCall));
  }
}

void mark_runtime_variables(Program& program) {
  for (llvm::GlobalVariable& global : program.module.globals()) {
    if (global.isThreadLocal() && in_models(global.getName())) set_flag(global, kRuntimeMetadata);
  }
}

void mark_derived(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    if (is(instruction, Intrinsic::Unknown) || is(instruction, Intrinsic::ChosenNull) ||
        instruction.getMetadata(kUnseenMetadata))
      set_text(instruction, kDerivedMetadata, "yes");
  }
}

void mark_holders(llvm::Function& function) {
  for (Instruction& instruction : llvm::instructions(function)) {
    auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction);
    auto* made = store ? llvm::dyn_cast<Instruction>(store->getValueOperand()->stripInBoundsOffsets()) : nullptr;
    if (!made || !is(*made, Intrinsic::Allocate) || made->hasMetadata(kHolderMetadata)) continue;
    const llvm::StringRef name = variable_name(*store->getPointerOperand()->stripPointerCasts());
    if (!name.empty()) set_text(*made, kHolderMetadata, name);
  }
}

void mark_tested_assertions(llvm::Function& function) {
  for (Instruction& instruction : llvm::instructions(function)) {
    const auto tests = [&](const llvm::BasicBlock* from) {
      const auto* branch = llvm::dyn_cast<llvm::BranchInst>(from->getTerminator());
      return branch && branch->isConditional() && !llvm::isa<llvm::Constant>(branch->getCondition()) &&
             branch->getDebugLoc() && instruction.getDebugLoc() &&
             branch->getDebugLoc().getLine() == instruction.getDebugLoc().getLine() &&
             branch->getDebugLoc().getCol() == instruction.getDebugLoc().getCol();
    };
    if (is(instruction, Intrinsic::Assertion) && llvm::any_of(llvm::predecessors(instruction.getParent()), tests))
      set_text(instruction, kTestedMetadata, "yes");
  }
}

}  // namespace riffle::extractor
