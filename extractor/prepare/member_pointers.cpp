#include "extractor/prepare/member_pointers.hpp"

#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

namespace riffle::extractor {
namespace {

using namespace llvm::PatternMatch;

constexpr const char* kMemberCall = "riffle.member-call";

/// In the Itanium ABI such a pointer is a pair: the function, or 1 + its offset in the table; and the adjustment.
class MemberCalls {
 public:
  explicit MemberCalls(llvm::Module& module) {
    llvm::Type* word = llvm::Type::getInt64Ty(module.getContext());
    pair_ = llvm::StructType::get(word, word);
    for (const llvm::GlobalVariable& global : module.globals()) {
      if (global.hasInitializer()) note_constant(*global.getInitializer());
    }
    for (llvm::Function& function : module) {
      for (llvm::Instruction& instruction : llvm::instructions(function)) note(instruction);
    }
  }

  void simplify() && {
    for (const auto& [step, test] : calls_) {
      for (llvm::User* user : step->users()) {
        if (auto* call = llvm::dyn_cast<llvm::CallBase>(user))
          call->addFnAttr(llvm::Attribute::get(call->getContext(), kMemberCall));
      }
      if (!any_adjusts_) step->replaceAllUsesWith(step->getOperand(0));
      if (!any_virtual_) test->replaceAllUsesWith(llvm::Constant::getNullValue(test->getType()));
    }
  }

 private:
  void note_constant(const llvm::Constant& constant) {
    if (!llvm::isa<llvm::ConstantAggregate>(constant)) return;
    if (constant.getType() == pair_) {
      any_virtual_ = any_virtual_ || llvm::isa<llvm::ConstantInt>(constant.getOperand(0));
      any_adjusts_ = any_adjusts_ || !constant.getAggregateElement(1)->isNullValue();
    }
    for (const llvm::Value* part : constant.operand_values()) note_constant(*llvm::cast<llvm::Constant>(part));
  }

  void note(llvm::Instruction& instruction) {
    for (const llvm::Value* operand : instruction.operand_values()) {
      if (const auto* constant = llvm::dyn_cast<llvm::Constant>(operand)) note_constant(*constant);
    }
    llvm::Value* pointer = nullptr;
    // A conversion between a base and a derived class.
    if (match(&instruction, m_InsertValue<1>(m_Value(pointer), m_BinOp())) && pointer->getType() == pair_)
      any_adjusts_ = true;
    if (!match(&instruction, m_PtrAdd(m_Value(), m_ExtractValue<1>(m_Value(pointer)))) || pointer->getType() != pair_)
      return;
    for (llvm::Instruction* later = &instruction; later; later = later->getNextNode()) {
      if (match(later, m_And(m_ExtractValue<0>(m_Specific(pointer)), m_One())))
        calls_.emplace_back(&instruction, later);
    }
  }

  llvm::Type* pair_ = nullptr;
  bool any_virtual_ = false;
  bool any_adjusts_ = false;
  /// The step from `this`, and the test for a virtual function.
  std::vector<std::pair<llvm::Instruction*, llvm::Instruction*>> calls_;
};

}  // namespace

void simplify_member_calls(llvm::Module& module) { MemberCalls(module).simplify(); }

bool calls_member_pointer(const llvm::CallBase& call) { return call.isIndirectCall() && call.hasFnAttr(kMemberCall); }

}  // namespace riffle::extractor
