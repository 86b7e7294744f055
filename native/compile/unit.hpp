// One source, whole and against the real headers, with its harness.
#pragma once

#include <llvm/IR/Module.h>

#include <memory>

#include "extractor/commands/commands.hpp"
#include "native/program.hpp"

namespace riffle::native {

/// `headers` holds <riffle/spec.hpp>. Adds to the program's tables, and throws CannotRun.
std::unique_ptr<llvm::Module> compile_unit(const extractor::Command& command, const std::string& headers,
                                           const Demand& demand, llvm::LLVMContext& context, Program& program);

}  // namespace riffle::native
