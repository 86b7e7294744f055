// One monitor a file, each described there.
#pragma once

#include <memory>

#include "interleave/semantics/action.hpp"
#include "interleave/semantics/monitor.hpp"

namespace riffle::semantics::monitors {

std::unique_ptr<Monitor> atomic_steps();
std::unique_ptr<Monitor> coverage();
std::unique_ptr<Monitor> objects();
std::unique_ptr<Monitor> program_order(ProgramOrder& order);
std::unique_ptr<Monitor> properties();
std::unique_ptr<Monitor> races();
std::unique_ptr<Monitor> rows();

}  // namespace riffle::semantics::monitors
