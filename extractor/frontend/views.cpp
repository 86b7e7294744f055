// The address of a field names its class. An object that is only ever copied as a whole has no such address, so it gets
// an unused one where it starts out: as a local, in a `new`, or as the result of a call.
#include "extractor/frontend/views.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

namespace riffle::extractor {
namespace {

using llvm::Instruction;

// Further on, only an array's first element is marked.
constexpr std::uint64_t kMaxMarkedBytes = 512;

class ViewMarker {
 public:
  ViewMarker(llvm::Module& module, const ViewedClasses& classes, const Catalog& catalog)
      : context_(module.getContext()), layout_(module.getDataLayout()), classes_(classes), catalog_(catalog) {
    for (const auto& [type, viewed] : classes) types_[viewed.key] = type;
  }

  void mark(llvm::Function& function, llvm::ArrayRef<Allocation> allocations) {
    llvm::DenseSet<const llvm::Value*> started;
    for (Instruction& instruction : llvm::instructions(function)) {
      if (auto* field = llvm::dyn_cast<llvm::GetElementPtrInst>(&instruction); field && field->getNumIndices() > 1) {
        if (const auto found = classes_.find(field->getSourceElementType()); found != classes_.end())
          name(*field, found->second);
      }
      if (auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction)) mark_result(*store);
      if (auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction)) mark_allocation(*call, allocations);
      if (instruction.isLifetimeStartOrEnd()) continue;
      // The first use of a local initializes it, and must stay the first.
      for (llvm::Value* operand : instruction.operand_values()) {
        auto* local = llvm::dyn_cast<llvm::AllocaInst>(operand);
        if (local && !started.insert(local).second && llvm::isa<llvm::CallBase, llvm::GetElementPtrInst>(instruction) &&
            !instruction.hasMetadata(kViewMetadata))
          mark_parts(local, local->getAllocatedType(), 0, instruction);
      }
    }
  }

 private:
  void name(Instruction& address, const ViewedClass& viewed) {
    address.setMetadata(kViewMetadata, llvm::MDNode::get(context_, llvm::MDString::get(context_, viewed.key)));
  }

  void mark_allocation(llvm::CallBase& call, llvm::ArrayRef<Allocation> allocations) {
    const auto* size = is_new(call) ? llvm::dyn_cast<llvm::ConstantInt>(call.getArgOperand(0)) : nullptr;
    const llvm::DebugLoc& place = call.getDebugLoc();
    if (!size || !place) return;
    // All of a macro's expressions have one place.
    const auto* made = llvm::find_if(allocations, [&](const Allocation& one) {
      return one.line == place.getLine() && one.column == place.getCol() &&
             size->equalsInt(layout_.getTypeAllocSize(one.type));
    });
    if (made == allocations.end()) return;
    auto* invoke = llvm::dyn_cast<llvm::InvokeInst>(&call);
    if (invoke && !invoke->getNormalDest()->getSinglePredecessor()) return;
    mark_parts(&call, made->type, 0, invoke ? *invoke->getNormalDest()->getFirstInsertionPt() : *call.getNextNode());
  }

  /// A small object is returned in one or two registers.
  void mark_result(llvm::StoreInst& store) {
    llvm::Value* value = store.getValueOperand();
    llvm::Value* target = store.getPointerOperand();
    if (auto* half = llvm::dyn_cast<llvm::ExtractValueInst>(value); half && half->getIndices()[0] == 0)
      value = half->getAggregateOperand();
    const auto* call = llvm::dyn_cast<llvm::CallBase>(value);
    if (!call || !call->getCalledFunction() || llvm::isa<llvm::AllocaInst>(target->stripPointerCasts())) return;
    const Function* callee = catalog_.function(call->getCalledFunction()->getName().str());
    if (const auto type = callee ? types_.find(callee->result) : types_.end(); type != types_.end())
      mark_parts(target, type->second, 0, store);
  }

  void mark_parts(llvm::Value* whole, llvm::Type* type, std::uint64_t offset, Instruction& before) {
    if (type->isArrayTy() && type->getArrayElementType()->isAggregateType()) {
      const std::uint64_t size = layout_.getTypeAllocSize(type->getArrayElementType());
      for (std::uint64_t index = 0; index < type->getArrayNumElements() && (index == 0 || offset < kMaxMarkedBytes);
           ++index, offset += size)
        mark_parts(whole, type->getArrayElementType(), offset, before);
    }
    auto* record = llvm::dyn_cast<llvm::StructType>(type);
    if (!record || record->isOpaque()) return;
    if (const auto found = classes_.find(record); found != classes_.end() && found->second.copied_as_bytes)
      name(*step(offset == 0 ? whole : step(whole, offset, before), 0, before), found->second);
    for (unsigned index = 0; index < record->getNumElements(); ++index) {
      if (llvm::Type* part = record->getElementType(index); part->isAggregateType())
        mark_parts(whole, part, offset + layout_.getStructLayout(record)->getElementOffset(index), before);
    }
  }

  Instruction* step(llvm::Value* from, std::uint64_t bytes, Instruction& before) {
    return llvm::GetElementPtrInst::CreateInBounds(llvm::Type::getInt8Ty(context_), from,
                                                   {llvm::ConstantInt::get(llvm::Type::getInt64Ty(context_), bytes)},
                                                   "", before.getIterator());
  }

  llvm::LLVMContext& context_;
  const llvm::DataLayout& layout_;
  const ViewedClasses& classes_;
  const Catalog& catalog_;
  std::map<TypeKey, llvm::Type*> types_;
};

}  // namespace

bool is_new(const Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  return call && call->getCalledFunction() && call->getCalledFunction()->getName().starts_with("_Znwm");
}

void mark_views(llvm::Module& module, const ViewedClasses& classes, const Allocations& allocations,
                const Catalog& catalog) {
  ViewMarker marker(module, classes, catalog);
  for (llvm::Function& function : module) marker.mark(function, allocations.lookup(&function));
}

}  // namespace riffle::extractor
