#include "extractor/prepare/library_code.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/InstIterator.h>

#include "extractor/library/primitives.hpp"

namespace riffle::extractor {
namespace {

// In instructions as Clang generates them. Neither is a limit of the result, since a stub is wider.
constexpr std::size_t kShort = 3'000;
constexpr std::size_t kTooLong = 40'000;

bool is_on_demand(const Function* function) { return function && function->following == Function::Following::OnDemand; }

bool synchronizes(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  const llvm::Function* callee = call ? direct_callee(*call) : nullptr;
  return instruction.isAtomic() || is(instruction, Intrinsic::Sync) || is(instruction, Intrinsic::Await) ||
         (callee && callee->getName().starts_with("pthread_"));
}

}  // namespace

LibraryCode::LibraryCode(const llvm::Module& module, const Catalog& catalog, const std::set<std::string>& demanded)
    : catalog_(catalog) {
  const auto described = [&](const llvm::Function& one) { return catalog.function(one.getName().str()); };
  llvm::SetVector<const llvm::Function*> reached;
  for (const llvm::Function& function : module) {
    if (is_on_demand(described(function))) reached.insert(&function);
  }
  for (std::size_t index = 0; index < reached.size(); ++index) {
    const Function* own = described(*reached[index]);
    Outline outline{.reaches_out = own && own->user};
    for (const llvm::Instruction& instruction : llvm::instructions(*reached[index])) {
      if (own && own->user) break;
      // The models are small, once what they do not need of their primitives has been folded away.
      if (!own || !own->name.starts_with("__riffle")) ++outline.size;
      outline.reaches_out = outline.reaches_out || synchronizes(instruction);
      const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
      const llvm::Function* callee = call && !call->doesNotReturn() ? direct_callee(*call) : nullptr;
      if (!callee || callee->isIntrinsic()) continue;
      outline.callees.push_back(callee);
      reached.insert(callee);
    }
    outlines_[reached[index]] = std::move(outline);
  }
  for (const std::string& symbol : demanded) {
    if (const llvm::Function* function = module.getFunction(symbol)) {
      const std::vector<const llvm::Function*> all = closure_of(*function).callees;
      demanded_.insert(all.begin(), all.end());
    }
  }
}

LibraryCode::Outline LibraryCode::closure_of(const llvm::Function& function) const {
  Outline whole;
  llvm::SetVector<const llvm::Function*> reached;
  reached.insert(&function);
  for (std::size_t index = 0; index < reached.size() && whole.size <= kTooLong; ++index) {
    const auto part = outlines_.find(reached[index]);
    if (part == outlines_.end()) continue;
    whole.size += part->second.size;
    whole.reaches_out = whole.reaches_out || part->second.reaches_out;
    reached.insert(part->second.callees.begin(), part->second.callees.end());
  }
  whole.callees.assign(reached.begin(), reached.end());
  return whole;
}

LibraryCode::Choice LibraryCode::choose(const llvm::Function& function) const {
  if (function.isDeclaration() || !is_on_demand(catalog_.function(function.getName().str())) ||
      demanded_.contains(&function))
    return Choice::Follow;
  const Outline whole = closure_of(function);
  if (whole.size > kTooLong) return Choice::LeaveOut;
  return whole.size <= kShort || whole.reaches_out ? Choice::Follow : Choice::LeaveForNow;
}

}  // namespace riffle::extractor
