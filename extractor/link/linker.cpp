#include "extractor/link/linker.hpp"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/IRMover.h>

#include "support/error.hpp"

namespace riffle::extractor {
namespace {

/// The mover takes only definitions, and the declarations that those use.
void declare(llvm::Module& program, const llvm::GlobalValue& value) {
  if (program.getNamedValue(value.getName())) return;
  if (const auto* function = llvm::dyn_cast<llvm::Function>(&value)) {
    llvm::Function::Create(function->getFunctionType(), value.getLinkage(), value.getName(), program)
        ->copyAttributesFrom(function);
    return;
  }
  const auto& variable = llvm::cast<llvm::GlobalVariable>(value);
  auto* copy = llvm::cast<llvm::GlobalVariable>(program.getOrInsertGlobal(value.getName(), value.getValueType()));
  copy->copyAttributesFrom(&variable);
  copy->setConstant(variable.isConstant());
}

void list_initializers(llvm::Module& module, const std::vector<Initializer>& initializers) {
  if (initializers.empty()) return;
  llvm::LLVMContext& context = module.getContext();
  std::vector<llvm::Constant*> entries;
  for (const Initializer& initializer : initializers) {
    llvm::Constant* variable = module.getNamedValue(initializer.shared_variable);
    entries.push_back(llvm::ConstantStruct::getAnon(
        {llvm::ConstantInt::get(llvm::Type::getInt32Ty(context), initializer.priority),
         module.getFunction(initializer.function),
         variable ? variable : llvm::ConstantPointerNull::get(llvm::PointerType::getUnqual(context))}));
  }
  auto* type = llvm::ArrayType::get(entries.front()->getType(), entries.size());
  auto* list = llvm::cast<llvm::GlobalVariable>(module.getOrInsertGlobal("llvm.global_ctors", type));
  list->setLinkage(llvm::GlobalValue::AppendingLinkage);
  list->setInitializer(llvm::ConstantArray::get(type, entries));
}

}  // namespace

std::unique_ptr<llvm::Module> link(const Units& units, const Selection& selection, llvm::LLVMContext& context) {
  // The mover only warns, of such things as targets that differ in their vendor. Its errors are returned.
  context.setDiagnosticHandlerCallBack([](const llvm::DiagnosticInfo*, void*) {});
  auto program = std::make_unique<llvm::Module>("program", context);
  llvm::IRMover mover(*program);
  for (const auto& [unit, symbols] : selection.symbols) {
    std::unique_ptr<llvm::Module> module =
        llvm::cantFail(llvm::getLazyBitcodeModule({units[unit].bitcode(), ""}, context));
    std::vector<llvm::GlobalValue*> values;
    for (const llvm::StringRef symbol : symbols) {
      llvm::GlobalValue* value = module->getNamedValue(symbol);
      if (value->isDeclaration()) {
        declare(*program, *value);
      } else {
        values.push_back(value);
      }
    }
    if (llvm::Error error = mover.move(std::move(module), values, nullptr, /*IsPerformingImport=*/false))
      throw InputError("{}: {}", units.command(unit).shown(), llvm::toString(std::move(error)));
  }
  list_initializers(*program, selection.initializers);
  return program;
}

}  // namespace riffle::extractor
