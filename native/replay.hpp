// Runs a trace on the real code, for evidence that owes nothing to the library models, the slice or the interpreter.
//
//   compile/  compiles each source whole, adds a harness and hooks, and links them with runtime/
//   runtime/  is linked with the user's code; it reports each event, and lets one thread run at a time
//   run/      starts that process, leads its threads through the trace, and compares
//
// For a memory error or a data race the program is built with a sanitizer, whose report takes the place of comparing.
#pragma once

#include <span>
#include <vector>

#include "extractor/sources.hpp"
#include "native/outcome.hpp"
#include "verdicts/report.hpp"

namespace riffle::native {

/// One outcome for each card, all of which have traces. The flags may include the linker's. Throws InputError.
std::vector<Outcome> replay(const verdicts::Report& report, std::span<const verdicts::Card* const> cards,
                            extractor::Sources sources);

}  // namespace riffle::native
