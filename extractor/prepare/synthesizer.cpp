#include "extractor/prepare/synthesizer.hpp"

#include <fmt/core.h>

#include "extractor/prepare/stand_ins.hpp"
#include "extractor/variable_names.hpp"

namespace riffle::extractor {

using llvm::BasicBlock;
using llvm::Value;

Value* Builder::at(Value* base, std::int64_t offset) {
  return offset == 0 ? base : CreateConstGEP1_64(getInt8Ty(), base, offset);
}

Value* Builder::scratch(std::int64_t size) {
  BasicBlock& entry = GetInsertBlock()->getParent()->getEntryBlock();
  // Room for a last register-sized part.
  return llvm::IRBuilder<>(&entry, entry.begin())
      .CreateAlloca(llvm::ArrayType::get(getInt8Ty(), llvm::alignTo(size, 8)));
}

Value* Builder::unknown(llvm::Type* type, model::Unknown description) {
  if (doubt && description.doubt.empty()) description.doubt = doubt->sentence();
  program_.unknowns.push_back(std::move(description));
  return emit(*this, "unknown", type, {getInt64(program_.unknowns.size() - 1)});
}

Value* Builder::unknown(llvm::Type* type, const std::string& name) {
  if (type->isAggregateType()) {
    const auto size = static_cast<std::int64_t>(program_.module.getDataLayout().getTypeAllocSize(type));
    Value* memory = scratch(size);
    forget(memory, size);
    return CreateLoad(type, memory);
  }
  const int width = std::min(64, static_cast<int>(program_.module.getDataLayout().getTypeSizeInBits(type)));
  const auto kind = type->isPointerTy() ? model::ValueType::Kind::Pointer : model::ValueType::Kind::Signed;
  return unknown(type, {name, {kind, (width + 7) / 8}, model::Domain::of_width(width)});
}

void Builder::forget(Value* address, std::int64_t size) {
  if (doubt && size > 0)
    return set_text(*CreateMemSet(address, unknown(getInt8Ty(), "a byte"), size, {}), kUnseenMetadata, "yes");
  set_text(*emit(*this, "forget", nullptr, {address, getInt64(size)}), kUnseenMetadata, "yes");
}

void Builder::unseen_store(Value* value, Value* address) {
  set_text(*CreateStore(value, address), kUnseenMetadata, "yes");
}

void Builder::when(Value* condition, const std::function<void()>& then, const std::function<void()>& otherwise) {
  llvm::Function* function = GetInsertBlock()->getParent();
  BasicBlock* yes = BasicBlock::Create(Context, "", function);
  BasicBlock* no = BasicBlock::Create(Context, "", function);
  BasicBlock* after = BasicBlock::Create(Context, "", function);
  CreateCondBr(condition, yes, no);
  for (const auto& [block, body] : {std::pair(yes, &then), std::pair(no, &otherwise)}) {
    SetInsertPoint(block);
    if (*body) (*body)();
    if (!GetInsertBlock()->getTerminator()) CreateBr(after);
  }
  SetInsertPoint(after);
}

void Builder::for_each_element(Value* array, std::int64_t count, std::int64_t size,
                               const std::function<void(Value*)>& body) {
  if (count == 0) return;
  BasicBlock* before = GetInsertBlock();
  BasicBlock* round = BasicBlock::Create(Context, "", before->getParent());
  BasicBlock* after = BasicBlock::Create(Context, "", before->getParent());
  CreateBr(round);
  SetInsertPoint(round);
  llvm::PHINode* index = CreatePHI(getInt64Ty(), 2);
  index->addIncoming(getInt64(0), before);
  body(CreateGEP(llvm::ArrayType::get(llvm::ArrayType::get(getInt8Ty(), size), count), array, {getInt64(0), index}));
  Value* next = CreateAdd(index, getInt64(1));
  index->addIncoming(next, GetInsertBlock());
  CreateCondBr(CreateICmpSLT(next, getInt64(count)), round, after);
  SetInsertPoint(after);
}

void Builder::pick(const std::string& subject, const std::vector<std::string>& options,
                   const std::function<void(std::size_t)>& way) {
  if (options.size() == 1) return way(0);
  model::Unknown choice{subject, {}, model::Domain::between(0, std::ssize(options) - 1)};
  for (std::size_t index = 0; index < options.size(); ++index)
    choice.type.enumerators[static_cast<std::int64_t>(index)] = options[index];
  llvm::Function* function = GetInsertBlock()->getParent();
  BasicBlock* after = BasicBlock::Create(Context, "", function);
  llvm::SwitchInst* branch = CreateSwitch(unknown(getInt64Ty(), std::move(choice)), after);
  for (std::size_t index = 0; index < options.size(); ++index) {
    BasicBlock* block = BasicBlock::Create(Context, "", function);
    index == 0 ? branch->setDefaultDest(block) : branch->addCase(getInt64(index), block);
    SetInsertPoint(block);
    way(index);
    if (!GetInsertBlock()->getTerminator()) CreateBr(after);
  }
  SetInsertPoint(after);
}

Value* Builder::pick_pointer(const std::string& subject, const std::vector<std::string>& options,
                             const std::function<Value*(std::size_t)>& way) {
  Value* chosen = scratch(8);
  pick(subject, options, [&](std::size_t index) { CreateStore(way(index), chosen); });
  return load_pointer(chosen);
}

llvm::Function* Synthesizer::function(const std::string& name, llvm::Type* result,
                                      llvm::ArrayRef<llvm::Type*> parameters, Body body) {
  const std::string symbol = "riffle." + name;
  if (llvm::Function* known = program_.module.getFunction(symbol)) return known;
  auto* made = llvm::Function::Create(llvm::FunctionType::get(result, parameters, false),
                                      llvm::GlobalValue::ExternalLinkage, symbol, program_.module);
  bodies_.emplace(made, std::move(body));
  return made;
}

void Synthesizer::write(llvm::Function& function, const Body& body) {
  Builder builder(program_, BasicBlock::Create(function.getContext(), "", &function));
  body(builder);
  if (builder.GetInsertBlock()->getTerminator()) return;
  function.getReturnType()->isVoidTy() ? static_cast<void>(builder.CreateRetVoid())
                                       : static_cast<void>(builder.CreateUnreachable());
}

bool Synthesizer::complete(llvm::Function& function) {
  auto pending = bodies_.extract(&function);
  if (pending) write(function, pending.mapped());
  return !pending.empty();
}

llvm::GlobalVariable* Synthesizer::variable(const std::string& name, llvm::Type* type) {
  auto* global = llvm::cast<llvm::GlobalVariable>(program_.module.getOrInsertGlobal("riffle." + name, type));
  if (!global->hasInitializer()) global->setInitializer(llvm::Constant::getNullValue(type));
  return global;
}

llvm::GlobalVariable* Synthesizer::strand(const std::string& label) {
  llvm::GlobalVariable* global = variable("strand." + label, pointer());
  global->setConstant(true);
  global->setMetadata(kVariableMetadata, variable_metadata(global->getContext(), "strand " + label));
  return global;
}

llvm::GlobalVariable* Synthesizer::counter(std::size_t cell) {
  const spec::Cell& declared = program_.spec.cells[cell];
  auto* word = llvm::Type::getInt64Ty(program_.module.getContext());
  auto* type =
      llvm::ArrayType::get(word, std::max({declared.count, rows_of_store(program_, static_cast<int>(cell)), 1}));
  llvm::GlobalVariable* global = variable(fmt::format("cell.{}", cell), type);
  if (declared.kind == spec::Cell::Kind::Store) {
    // With no starting value given, an optional is absent and any other is not known.
    llvm::Constant* absent = llvm::ConstantInt::get(word, model::kAbsentWord);
    global->setInitializer(
        declared.optional ? llvm::ConstantArray::get(type, std::vector(type->getNumElements(), absent)) : nullptr);
  }
  return global;
}

}  // namespace riffle::extractor
