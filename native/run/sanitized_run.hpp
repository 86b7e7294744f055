// Confirms a memory error or a data race by a sanitizer's report of it.
#pragma once

#include "native/outcome.hpp"
#include "native/program.hpp"
#include "native/run/trace.hpp"

namespace riffle::native {

/// The one that can see the card's fault. None for a card whose trace is compared value by value.
Sanitizer sanitizer_for(const verdicts::Card& card);

/// Runs the program under the trace's schedule, and again with other pauses inside calls of libraries if that shows
/// nothing. `lines_hold` is false if the sources have changed.
Outcome run_sanitized(const Program& program, const Trace& trace, bool lines_hold);

}  // namespace riffle::native
