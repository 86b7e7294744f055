#include "extractor/prepare/enum_fields.hpp"

#include <limits>
#include <ranges>

namespace riffle::extractor {
namespace {

/// Whether it is a getter of a class that a model fills in, and whose own code is followed.
bool is_generated_getter(const Catalog& catalog, const Function& function) {
  if (function.role != Function::Role::Method || !function.has_signature || function.parameters.size() != 1)
    return false;
  const Type& object = catalog.type(catalog.type(function.parameters[0].type).element);
  return object.dynamic && !object.havoc.empty();
}

/// An enum that admits every number spans them with an enumerator at the end.
bool is_closed(const Type& type) {
  return !type.enumerators.empty() && !type.enumerators.contains(std::numeric_limits<std::int32_t>::min());
}

/// Any other unknown number stands for the first enumerator.
void write_enumerator_for(Builder& builder, const Type& type) {
  const auto keys = std::views::keys(type.enumerators);
  llvm::Value* value = builder.argument(0);
  const int width = static_cast<int>(value->getType()->getIntegerBitWidth());
  const auto number = [&](std::int64_t bits) { return llvm::ConstantInt::getSigned(value->getType(), bits); };
  const model::Domain others =
      model::Domain::of_width(width).without(model::Domain::of_values({keys.begin(), keys.end()}));
  llvm::Value* word = builder.CreateSExt(value, builder.getInt64Ty());
  builder.when(builder.CreateIsNull(emit(builder, "is_known", builder.getInt32Ty(), {word})), [&] {
    for (const auto& [low, high] : others.intervals()) {
      llvm::Value* within =
          builder.CreateAnd(builder.CreateICmpSGE(value, number(low)), builder.CreateICmpSLE(value, number(high)));
      builder.when(within, [&] { builder.CreateRet(number(keys.front())); });
    }
  });
  builder.CreateRet(value);
}

}  // namespace

void keep_to_enumerators(Program& program, Synthesizer& synthesizer, llvm::Function& function,
                         const Function& described) {
  if (function.isDeclaration() || !is_generated_getter(program.catalog, described)) return;
  const Type& result = program.catalog.type(described.result);
  if (!is_closed(result)) return;
  for (llvm::BasicBlock& block : function) {
    auto* end = llvm::dyn_cast<llvm::ReturnInst>(block.getTerminator());
    if (!end) continue;
    Builder builder(program, end);
    llvm::Type* type = function.getReturnType();
    llvm::Function* enumerator_for =
        synthesizer.function("enumerator." + described.result, type, {type},
                             [&result](Builder& inner) { write_enumerator_for(inner, result); });
    llvm::CallInst* enumerator = builder.CreateCall(enumerator_for, {end->getReturnValue()});
    enumerator->setDoesNotThrow();
    end->setOperand(0, enumerator);
  }
}

}  // namespace riffle::extractor
