// Calls through a pointer that outside code made, such as a virtual call on a library's object.
//
// Their callee has no stub, and only the points-to analysis can tell which calls they are. Each then gets a call in
// front of it that does a stub's work: it hands over the callbacks among the arguments, and may throw. The pointer
// may also be to a function of the user's whose address was hidden in another type, so each that fits may be run.
#pragma once

#include "extractor/analysis/points_to.hpp"
#include "extractor/prepare/unknown_targets.hpp"

namespace riffle::extractor {

/// The pointers that such a call hands over, which leaves out a receiver. None for the calls of the library's models,
/// which account for their own.
std::vector<llvm::Value*> handed_outside(const llvm::CallBase& call);

/// Calls `function` just before `call`, with the same landing pad.
void call_before(llvm::CallBase& call, llvm::Function& function, llvm::ArrayRef<llvm::Value*> arguments,
                 PointsTo& points_to);

/// False if all of them had been prepared already.
bool prepare_outside_calls(Program& program, PointsTo& points_to, Synthesizer& synthesizer, UnknownTargets& targets);

}  // namespace riffle::extractor
