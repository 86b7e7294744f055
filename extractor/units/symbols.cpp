#include "extractor/units/symbols.hpp"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

namespace riffle::extractor {
namespace {

/// The compiler wraps a unit's initializers in a function that only calls them in turn. Any other stands for itself.
std::vector<llvm::Function*> parts_of(llvm::Function& initializer) {
  std::vector<llvm::Function*> parts;
  for (llvm::Instruction& instruction : llvm::instructions(initializer)) {
    if (llvm::isa<llvm::ReturnInst>(instruction)) continue;
    const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    llvm::Function* callee = call && call->arg_empty() ? call->getCalledFunction() : nullptr;
    if (!callee || !callee->hasLocalLinkage()) return {&initializer};
    parts.push_back(callee);
  }
  return parts;
}

/// That of the functions in a variable's section, if the loader calls them.
std::optional<std::uint32_t> priority_of_section(const llvm::GlobalVariable& variable) {
  llvm::StringRef section = variable.getSection();
  if (section == ".preinit_array") return 0;
  if (!section.consume_front(".init_array") && section != ".ctors") return std::nullopt;
  std::uint32_t priority = 0;
  return section.consume_front(".") && !section.getAsInteger(10, priority) ? priority : kDefaultPriority;
}

std::vector<Initializer> take_initializers(llvm::Module& module, const std::string& suffix) {
  std::vector<Initializer> initializers;
  const auto add = [&](llvm::Value* value, llvm::StringRef variable, std::uint64_t priority) {
    auto* whole = llvm::dyn_cast<llvm::Function>(value);
    for (llvm::Function* part : whole ? parts_of(*whole) : std::vector<llvm::Function*>()) {
      if (part->hasLocalLinkage()) {
        part->setName(part->getName() + suffix);
        part->setLinkage(llvm::GlobalValue::ExternalLinkage);
      }
      initializers.push_back({part->getName().str(), variable.str(), static_cast<std::uint32_t>(priority)});
    }
  };
  for (llvm::GlobalVariable& variable : module.globals()) {
    const std::optional<std::uint32_t> priority = priority_of_section(variable);
    if (!priority || !variable.hasInitializer()) continue;
    add(variable.getInitializer(), "", *priority);
    if (!variable.getValueType()->isArrayTy()) continue;
    for (llvm::Value* element : variable.getInitializer()->operand_values()) add(element, "", *priority);
  }
  llvm::GlobalVariable* list = module.getNamedGlobal("llvm.global_ctors");
  if (!list) return initializers;
  for (llvm::Value* entry : list->getInitializer()->operand_values()) {
    const auto* fields = llvm::cast<llvm::Constant>(entry);  // a priority, the function, and its variable or null
    add(fields->getAggregateElement(1), fields->getAggregateElement(2)->getName(),
        fields->getAggregateElement(0U)->getUniqueInteger().getZExtValue());
  }
  list->eraseFromParent();
  return initializers;
}

/// In the order in which its definition first has them.
std::vector<const llvm::GlobalValue*> used_by(const llvm::GlobalValue& value) {
  llvm::SmallSetVector<const llvm::Constant*, 16> constants;
  const auto add_operands = [&](const llvm::User& user) {
    for (const llvm::Value* operand : user.operand_values()) {
      if (llvm::isa<llvm::Constant>(operand) && !llvm::isa<llvm::ConstantData>(operand))
        constants.insert(llvm::cast<llvm::Constant>(operand));
    }
  };
  add_operands(value);
  if (const auto* function = llvm::dyn_cast<llvm::Function>(&value)) {
    for (const llvm::Instruction& instruction : llvm::instructions(*function)) add_operands(instruction);
  }
  std::vector<const llvm::GlobalValue*> globals;
  for (std::size_t index = 0; index < constants.size(); ++index) {
    if (const auto* global = llvm::dyn_cast<llvm::GlobalValue>(constants[index])) {
      globals.push_back(global);
    } else {
      add_operands(*constants[index]);
    }
  }
  return globals;
}

/// Intrinsics and string literals lead nowhere, and the linker brings them along by itself.
bool is_listed(const llvm::GlobalValue& value) {
  const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(&value);
  const bool literal = variable && variable->hasLocalLinkage() && variable->isConstant() &&
                       llvm::isa<llvm::ConstantData>(variable->getInitializer());
  return !literal && !value.getName().starts_with("llvm.");
}

}  // namespace

Linkage linkage_of(const llvm::GlobalValue& value) {
  if (value.isDeclaration()) return Linkage::Undefined;
  if (value.hasLocalLinkage()) return Linkage::Local;
  if (value.isStrongDefinitionForLinker()) return Linkage::Strong;
  return value.isInterposable() ? Linkage::Weak : Linkage::Inline;
}

void summarize_symbols(llvm::Module& module, const std::string& suffix, UnitSummary& summary) {
  summary.initializers = take_initializers(module, suffix);
  llvm::MapVector<const llvm::GlobalValue*, std::uint32_t> places;
  for (const llvm::GlobalValue& value : module.global_values()) {
    if (is_listed(value)) places.insert({&value, places.size()});
  }
  for (const auto& [value, place] : places) {
    const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(value);
    // The models' own thread_local variables would bring in every initializer that uses the library.
    const bool of_models = variable && variable->isThreadLocal() && variable->getName().contains("__riffle");
    UnitSymbol symbol{.name = value->hasLocalLinkage() ? std::to_string(place) + suffix : value->getName().str(),
                      .linkage = linkage_of(*value),
                      .is_state = variable && !variable->isConstant() && !of_models};
    for (const llvm::GlobalValue* used : used_by(*value)) {
      if (const auto found = places.find(used); found != places.end()) symbol.uses.push_back(found->second);
    }
    summary.symbols.push_back(std::move(symbol));
  }
}

}  // namespace riffle::extractor
