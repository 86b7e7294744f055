#include "extractor/frontend/vtables.hpp"

#include <clang/AST/Mangle.h>
#include <clang/AST/VTableBuilder.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>

namespace riffle::extractor {

using namespace clang;

Vtables::Vtables(const UserCode& code, ASTContext& context, CodeGenerator& generator) : generator_(generator) {
  const std::unique_ptr<MangleContext> mangler(context.createMangleContext());
  for (const RecordDecl* any : code.records) {
    const auto* record = dyn_cast<CXXRecordDecl>(any);
    if (!record || !record->isDynamicClass() || record->isInvalidDecl()) continue;
    Table& table = tables_.emplace_back();
    table.local = !record->isExternallyVisible();
    llvm::raw_string_ostream out(table.symbol);
    mangler->mangleCXXVTable(record, out);
    const VTableLayout& layout = cast<ItaniumVTableContext>(context.getVTableContext())->getVTableLayout(record);
    for (const VTableComponent& component : layout.vtable_components()) {
      const bool named = component.isUsedFunctionPointerKind() && !component.getFunctionDecl()->isDeleted() &&
                         has_complete_signature(component.getFunctionDecl());
      table.entries.push_back(named ? generator.GetAddrOfGlobal(component.getGlobalDecl(), false)->getName().str()
                                    : "");
    }
  }
}

void Vtables::complete(const std::string& suffix) {
  llvm::Module& module = *generator_.GetModule();
  for (const Table& table : tables_) {
    llvm::GlobalVariable* global = module.getNamedGlobal(table.symbol);
    if (!global) {
      auto* flat = llvm::StructType::get(
          llvm::ArrayType::get(llvm::PointerType::getUnqual(module.getContext()), table.entries.size()));
      global = cast<llvm::GlobalVariable>(module.getOrInsertGlobal(table.symbol, flat));
    }
    auto* type = dyn_cast<llvm::StructType>(global->getValueType());
    if (!type) continue;
    std::vector<llvm::Constant*> parts;
    std::size_t next = 0;
    for (unsigned part = 0; part < type->getNumElements(); ++part) {
      auto* array = cast<llvm::ArrayType>(type->getElementType(part));
      std::vector<llvm::Constant*> entries;
      for (unsigned index = 0; index < array->getNumElements(); ++index, ++next) {
        llvm::Constant* entry = global->hasInitializer()
                                    ? global->getInitializer()->getAggregateElement(part)->getAggregateElement(index)
                                    : llvm::Constant::getNullValue(array->getElementType());
        llvm::Function* function = module.getFunction(table.entries.at(next));
        entries.push_back(function && (entry->isNullValue() || entry->getName() == "__cxa_pure_virtual") ? function
                                                                                                         : entry);
      }
      parts.push_back(llvm::ConstantArray::get(array, entries));
    }
    if (!global->hasInitializer()) global->setLinkage(llvm::GlobalValue::WeakAnyLinkage);
    global->setInitializer(llvm::ConstantStruct::get(type, parts));
    global->setConstant(true);
    if (!table.local) continue;
    global->setName(table.symbol + suffix);
    global->setLinkage(llvm::GlobalValue::ExternalLinkage);
  }
}

}  // namespace riffle::extractor
