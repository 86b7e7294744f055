#pragma once

#include "native/outcome.hpp"
#include "native/program.hpp"
#include "native/run/script.hpp"

namespace riffle::native {

/// Runs the program once, under the script's schedule. `lines_hold` unless the sources have changed.
Outcome run(const Program& program, const Script& script, bool lines_hold);

}  // namespace riffle::native
