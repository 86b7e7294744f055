// Coroutines whose promise is followed are lowered by LLVM, as in a real build: into the call, which makes a frame,
// and the functions that resume and destroy it. See library/models/promises.hpp.
#pragma once

#include "extractor/prepare/synthesizer.hpp"

namespace riffle::extractor {

/// Does that for the whole module, and hands every `resume` and `destroy` to the models.
void lower_frames(Program& program);
bool has_frame(const llvm::Function& function);
/// The model that awaits a handler's result of this type; null unless its coroutines have frames.
llvm::Function* driver_of(const Program& program, const TypeKey& result);
/// Code with no body that is handed a coroutine may resume it. Does nothing for any other type than a handle.
void hand_coroutine(Builder& builder, llvm::Value* address, const Type& type);
/// The same, for an `await_suspend` that hands out a pointer, which may lead to the coroutine.
void check_awaiter(Program& program, llvm::Function& function);

}  // namespace riffle::extractor
