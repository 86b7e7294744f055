#pragma once

#include "native/outcome.hpp"
#include "native/program.hpp"
#include "native/run/trace.hpp"

namespace riffle::native {

/// Runs the program once, under the trace's schedule. `lines_hold` is false if the sources have changed.
Outcome run(const Program& program, const Trace& trace, bool lines_hold);

}  // namespace riffle::native
