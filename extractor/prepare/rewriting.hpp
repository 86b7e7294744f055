// What the passes that rewrite calls into the runtimes have in common.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include "extractor/prepare/synthesizer.hpp"

namespace riffle::extractor {

/// The functions of library/models/posix.hpp and runtime.hpp have this before their names.
inline constexpr llvm::StringLiteral kReplacementPrefix = "__riffle_model_";

/// Empty unless the value is a direct call.
llvm::StringRef callee_name(const llvm::Value& value);
bool calls_in(const llvm::BasicBlock& block, llvm::StringRef symbol);
/// Whether a `catch` clause starts in the block. Only before exceptions are rewritten.
inline bool begins_catch(const llvm::BasicBlock& block) { return calls_in(block, "__cxa_begin_catch"); }
std::vector<llvm::Instruction*> instructions_of(llvm::Function& function);

/// The call no longer throws. A null `result` stands for zero.
void replace_call(llvm::CallBase& call, llvm::Value* result);
/// Calls something else, with the same place in exception handling. It must have the same result, or none in use.
void redirect_call(llvm::CallBase& call, llvm::FunctionCallee callee, llvm::ArrayRef<llvm::Value*> arguments);
llvm::Function* runtime_function(const Program& program, const llvm::Twine& name);
/// The running thread's copy of a zeroed variable, by name.
llvm::Value* thread_variable(Builder& builder, const std::string& name, llvm::Type* type);

/// A block that starts with a landing pad for cleaning up, and has no terminator yet.
llvm::LandingPadInst* add_cleanup_pad(llvm::Function& function);

enum class Bracket : std::uint8_t { None, Opens, Closes };
/// For scopes that nest, such as `catch` blocks: the instruction that opened the innermost one around each
/// instruction, for those that lie in one. An instruction that closes a scope still lies in it.
llvm::DenseMap<llvm::Instruction*, llvm::Instruction*> innermost_scopes(
    llvm::Function& function, llvm::function_ref<Bracket(const llvm::Instruction&)> bracket);

}  // namespace riffle::extractor
