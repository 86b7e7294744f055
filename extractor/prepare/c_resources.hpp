// What the C library makes and releases apart from malloc, so that `memory-safe` sees those lives too.
#pragma once

#include "extractor/prepare/synthesizer.hpp"

namespace riffle::extractor {

/// A FILE or a DIR, whose fields are the library's own business.
bool is_c_stream(const Type& type);
/// In the stub of a function that is handed one. Unless it `surely` uses it, an error is a doubtful one.
void use_c_stream(Builder& builder, llvm::Value* stream, const Function& callee, bool surely);

// These end the stub of such a function, and are false for any other.
bool write_allocation(Builder& builder, const Function& function);
bool write_release(Builder& builder, const Function& function);
/// In a stub: its access to what the C library keeps between calls, as strtok does.
void use_static_state(Synthesizer& synthesizer, Builder& builder, const Function& function);
/// For a stub that is written but for this, and may return a pointer into that state.
void lend_static_state(Synthesizer& synthesizer, Builder& builder, const Function& function);
/// The same for a search such as strchr, whose result lies in the text that it is given.
void point_into_text(Builder& builder, const Function& function);

}  // namespace riffle::extractor
