#pragma once

#include <memory>

#include "extractor/link/selection.hpp"

namespace llvm {
class LLVMContext;
class Module;
}  // namespace llvm

namespace riffle::extractor {

/// A new module of the selected symbols. Only their own bodies are read from the units' bitcode. Throws InputError.
std::unique_ptr<llvm::Module> link(const Units& units, const Selection& selection, llvm::LLVMContext& context);

}  // namespace riffle::extractor
