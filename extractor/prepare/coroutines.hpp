// A coroutine as two ordinary functions: the call, which copies its arguments and makes a job, and the
// body, which runs from start to end when that job is awaited. See library/models/coroutines.hpp.
#pragma once

#include "extractor/prepare/synthesizer.hpp"

namespace riffle::extractor {

/// Null if the coroutine has kept a promise of its own.
llvm::CallBase* start_of_coroutine(const Program& program, llvm::Function& function);
/// Whether the block is the `catch` that the compiler puts after a coroutine's body.
bool tells_promise(const Program& program, const llvm::BasicBlock& handler);
/// Whether the pad belongs to the `try` that the compiler puts around a coroutine's body.
bool ends_coroutine(const Program& program, llvm::LandingPadInst& pad);
void split_coroutine(Program& program, llvm::Function& function);
/// Starts each coroutine that would have started by itself, unless it is awaited at once.
void start_eager_coroutines(Program& program, llvm::Function& function);
/// Awaits what a handler has just returned, if that is a coroutine's.
void await_handler(Program& program, Builder& builder, llvm::CallBase& call, const TypeKey& result);

}  // namespace riffle::extractor
