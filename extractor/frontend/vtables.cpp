#include "extractor/frontend/vtables.hpp"

#include <clang/AST/Mangle.h>
#include <clang/AST/VTableBuilder.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include "extractor/pure_virtual.hpp"

namespace riffle::extractor {

using namespace clang;

namespace {

/// Fails as the runtime's function does.
llvm::Function* failing_function(llvm::Module& module) {
  if (llvm::Function* known = module.getFunction(kPureVirtualCall)) return known;
  llvm::IRBuilder<> builder(module.getContext());
  llvm::Function* function = llvm::Function::Create(llvm::FunctionType::get(builder.getVoidTy(), false),
                                                    llvm::GlobalValue::WeakODRLinkage, kPureVirtualCall, module);
  builder.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "", function));
  builder.CreateCall(module.getOrInsertFunction("__riffle_misuse", builder.getVoidTy(), builder.getPtrTy()),
                     {builder.CreateGlobalString("a pure virtual function is called")});
  builder.CreateUnreachable();
  return function;
}

bool is_constructor(const llvm::Function& function) {
  llvm::ItaniumPartialDemangler parser;
  return !parser.partialDemangle(function.getName().str().c_str()) && parser.isCtorOrDtor() &&
         !llvm::StringRef(llvm::demangle(function.getName())).contains("::~");
}

// While the constructor or the destructor of an abstract class runs, a call of a pure function aborts. An object that
// still has that class afterwards is one that set-up has made, and stands for one of a derived class that is missing.
void use_while_abstract(llvm::GlobalVariable& table, llvm::GlobalVariable& failing) {
  for (llvm::User* user : table.users()) {
    auto* entry = dyn_cast<llvm::ConstantExpr>(user);
    for (llvm::User* use : entry ? llvm::to_vector(entry->users()) : llvm::SmallVector<llvm::User*>()) {
      auto* store = dyn_cast<llvm::StoreInst>(use);
      if (!store) continue;
      for (llvm::BasicBlock& block : *store->getFunction()) {
        if (isa<llvm::ReturnInst>(block.getTerminator()) && is_constructor(*store->getFunction()))
          store->clone()->insertBefore(block.getTerminator());
      }
      llvm::SmallVector<llvm::Constant*> operands{&failing};
      for (llvm::Value* index : llvm::drop_begin(entry->operand_values()))
        operands.push_back(cast<llvm::Constant>(index));
      store->setOperand(0, entry->getWithOperands(operands));
    }
  }
}

}  // namespace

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
      table.pure.push_back(component.isUsedFunctionPointerKind() && component.getFunctionDecl()->isPureVirtual() &&
                           !isa<CXXDestructorDecl>(component.getFunctionDecl()));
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
    std::vector<llvm::Constant*> failing_parts;
    std::size_t next = 0;
    for (unsigned part = 0; part < type->getNumElements(); ++part) {
      auto* array = cast<llvm::ArrayType>(type->getElementType(part));
      std::vector<llvm::Constant*> entries;
      std::vector<llvm::Constant*> failing;
      for (unsigned index = 0; index < array->getNumElements(); ++index, ++next) {
        llvm::Constant* entry = global->hasInitializer()
                                    ? global->getInitializer()->getAggregateElement(part)->getAggregateElement(index)
                                    : llvm::Constant::getNullValue(array->getElementType());
        llvm::Function* function = module.getFunction(table.entries.at(next));
        entries.push_back(function && (entry->isNullValue() || entry->getName() == "__cxa_pure_virtual") ? function
                                                                                                         : entry);
        failing.push_back(table.pure[next] ? failing_function(module) : entries.back());
      }
      parts.push_back(llvm::ConstantArray::get(array, entries));
      failing_parts.push_back(llvm::ConstantArray::get(array, failing));
    }
    if (!global->hasInitializer()) global->setLinkage(llvm::GlobalValue::WeakAnyLinkage);
    global->setInitializer(llvm::ConstantStruct::get(type, parts));
    global->setConstant(true);
    if (failing_parts != parts && !global->use_empty()) {
      auto* failing = cast<llvm::GlobalVariable>(module.getOrInsertGlobal(table.symbol + ".abstract" + suffix, type));
      failing->setInitializer(llvm::ConstantStruct::get(type, failing_parts));
      failing->setConstant(true);
      use_while_abstract(*global, *failing);
    }
    if (!table.local) continue;
    global->setName(table.symbol + suffix);
    global->setLinkage(llvm::GlobalValue::ExternalLinkage);
  }
}

}  // namespace riffle::extractor
