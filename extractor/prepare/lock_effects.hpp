// The stub of a function whose capability attributes, or the spec's `mutex_class`, say what it does to locks.
#pragma once

#include "extractor/prepare/synthesizer.hpp"

namespace riffle::extractor {

/// Gives whether a try has succeeded, or null if the function makes none.
llvm::Value* write_lock_effects(Program& program, Synthesizer& synthesizer, Builder& builder, llvm::Function& stub,
                                const Function& described);
/// Whether the parameter is one of those locks, or leads to one.
bool leads_to_its_lock(const Function& described, std::size_t parameter);

}  // namespace riffle::extractor
