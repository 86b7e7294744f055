#pragma once

#include <llvm/IR/Module.h>

#include <memory>
#include <optional>
#include <string>

namespace riffle::native {

/// Gives the linker's complaints, if it fails.
std::optional<std::string> link_into(llvm::Module& whole, std::unique_ptr<llvm::Module> part);

}  // namespace riffle::native
