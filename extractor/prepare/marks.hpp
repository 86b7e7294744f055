// Facts that can be read off a function as Clang generated it, and that simplifying it would lose. They are kept as
// metadata and attributes, which survive inlining.
#pragma once

#include "extractor/program.hpp"

namespace riffle::extractor {

/// On an assertion that was written with a condition that is no constant.
inline constexpr const char* kTestedMetadata = "riffle.tested";
/// On an unknown that stands for what a library computes from its arguments.
inline constexpr const char* kComputedMetadata = "riffle.computed";
/// On what a model makes up because something else is unknown, such as an element of an unknown vector. Whether that
/// is an input of the program is told by that other thing.
inline constexpr const char* kDerivedMetadata = "riffle.derived";
/// On the allocation of what an unknown pointer leads to: its type, or "blank" where a constructor is yet to run.
inline constexpr const char* kFreshMetadata = "riffle.fresh";
/// Beside that, where a model makes the object up as an element of something unknown.
inline constexpr const char* kElementMetadata = "riffle.element";
/// On an unknown integer that may be a pointer from outside.
inline constexpr const char* kAddressMetadata = "riffle.address";

/// Makes each local variable start as any value. Call it while they are still in memory.
void unset_locals(Program& program, llvm::Function& function);
/// If the function is a declared handler, or a lambda that only calls one: ends a thread of set-up that starts in it,
/// since the handler's instances stand in for that thread.
void retire_at_handler(Program& program, llvm::Function& function);
/// Gives kHolderMetadata to allocations. Call it while the variables are still in memory.
void mark_holders(llvm::Function& function);
void mark_tested_assertions(llvm::Function& function);
void mark_virtual_calls(llvm::Function& function);
/// Gives the models' own thread_local variables kRuntimeMetadata.
void mark_runtime_variables(Program& program);
void mark_derived(llvm::Function& function);

}  // namespace riffle::extractor
