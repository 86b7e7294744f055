// The names that variables have in the source. LLVM's own value names are discarded, and nothing relies on them.
#pragma once

#include <llvm/IR/GlobalObject.h>
#include <llvm/IR/Instruction.h>
#include <llvm/IR/Metadata.h>

namespace riffle::extractor {

/// On the `alloca` of a local variable or parameter that the user declared, and on a generated global that traces show.
inline constexpr const char* kVariableMetadata = "riffle.variable";

/// On an allocation: the first such variable that its address is stored in.
inline constexpr const char* kHolderMetadata = "riffle.holder";

inline llvm::MDNode* variable_metadata(llvm::LLVMContext& context, llvm::StringRef name) {
  return llvm::MDNode::get(context, llvm::MDString::get(context, name));
}

/// Empty for all other values, such as the compiler's temporaries and a library's locals.
inline llvm::StringRef variable_name(const llvm::Value& value) {
  const llvm::MDNode* node = nullptr;
  if (const auto* local = llvm::dyn_cast<llvm::Instruction>(&value)) node = local->getMetadata(kVariableMetadata);
  if (const auto* global = llvm::dyn_cast<llvm::GlobalObject>(&value)) node = global->getMetadata(kVariableMetadata);
  return node ? llvm::cast<llvm::MDString>(node->getOperand(0))->getString() : "";
}

}  // namespace riffle::extractor
