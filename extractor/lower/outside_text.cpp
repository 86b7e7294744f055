#include "extractor/lower/outside_text.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <algorithm>

namespace riffle::extractor {
namespace {

using model::OutsideText;

/// Whether the callee is read from the table that the first argument points to.
bool is_virtual(const llvm::CallBase& call) {
  const auto* entry = llvm::dyn_cast<llvm::LoadInst>(call.getCalledOperand());
  const auto* table =
      entry ? llvm::dyn_cast<llvm::LoadInst>(entry->getPointerOperand()->stripInBoundsConstantOffsets()) : nullptr;
  return table && !call.arg_empty() && table->getPointerOperand() == call.getArgOperand(0);
}

class Classifier {
 public:
  explicit Classifier(Lowering& lowering) : lowering_(lowering), points_to_(lowering.analysis().points_to) {}

  OutsideText classify(const llvm::Instruction& instruction) {
    if (const llvm::Value* target = written_through(instruction)) return of_write(instruction, *target);
    const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
    if (!call) return OutsideText::Constant;
    // A stand-in havocs an unknown number of bytes where it is handed a `char*` or a `void*`.
    if (is(*call, Intrinsic::Forget) && fills_buffer(*call, 0)) return OutsideText::Changing;
    if (is(*call, Intrinsic::Hand))
      return fills_buffer(*call, 2) ? OutsideText::Changing : OutsideText::AssumedConstant;
    if (is(*call, Intrinsic::Outside)) return OutsideText::AssumedConstant;
    if (primitive_of(*call) || !points_to_.calls_outside(*call)) return OutsideText::Constant;
    const bool handed = llvm::any_of(
        llvm::drop_begin(call->args(), is_virtual(*call) ? 1 : 0),
        [&](const llvm::Value* argument) { return argument->getType()->isPointerTy() && may_be_outside(*argument); });
    return handed ? OutsideText::Changing : OutsideText::AssumedConstant;
  }

 private:
  bool may_be_outside(const llvm::Value& pointer) const {
    return std::ranges::count(points_to_.places(pointer), PointsTo::kForeign, &Place::object) != 0;
  }

  /// The size follows the address.
  bool fills_buffer(const llvm::CallBase& call, unsigned address) const {
    return constant_size(*call.getArgOperand(address + 1)) == 0 && may_be_outside(*call.getArgOperand(address));
  }

  OutsideText of_write(const llvm::Instruction& write, const llvm::Value& target) {
    if (!may_be_outside(target)) return OutsideText::Constant;
    const auto* store = llvm::dyn_cast<llvm::StoreInst>(&write);
    const bool letters =
        store ? store->getValueOperand()->getType()->isIntegerTy(8) : llvm::isa<llvm::MemIntrinsic>(write);
    // A library's code is shared by many objects, so there a pointer that only may be from outside says little.
    const auto [at, user] = lowering_.locate(write);
    const bool users_own = user && std::cmp_equal(at.line, write.getDebugLoc().getLine());
    const bool seen = letters && (users_own || points_to_.places(target).size() == 1);
    return seen ? OutsideText::Changing : OutsideText::AssumedConstant;
  }

  Lowering& lowering_;
  const PointsTo& points_to_;
};

}  // namespace

OutsideText classify_outside_text(Lowering& lowering) {
  OutsideText found = OutsideText::Constant;
  const Analysis& analysis = lowering.analysis();
  Classifier classifier(lowering);
  for (const llvm::Function* function : analysis.points_to.functions()) {
    for (const llvm::Instruction& instruction : llvm::instructions(*function)) {
      const OutsideText one =
          analysis.flow.runs(instruction) ? classifier.classify(instruction) : OutsideText::Constant;
      if (one == OutsideText::Changing) return one;
      if (one == OutsideText::AssumedConstant) found = one;
    }
  }
  return found;
}

}  // namespace riffle::extractor
