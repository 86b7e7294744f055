// A havoc that waits until its writers are known cannot be inlined, so it is kept apart from others in another way.
#pragma once

#include "extractor/prepare/synthesizer.hpp"

namespace riffle::extractor {

/// On the function that does such a havoc. It takes a gate and an address.
inline constexpr const char* kPostponedHavoc = "riffle.postponed-havoc";

/// For the calls that inlining has just copied. With one function for all, the havoc of one object's member would
/// seem to write that member of every object, and the slice would keep all their constructors.
void separate_postponed_havocs(Synthesizer& synthesizer, llvm::ArrayRef<llvm::CallBase*> calls);

}  // namespace riffle::extractor
