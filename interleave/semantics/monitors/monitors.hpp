// One monitor a file, each described there.
#pragma once

#include <memory>

#include "interleave/machine/lifetimes.hpp"
#include "interleave/semantics/action.hpp"
#include "interleave/semantics/monitor.hpp"

namespace riffle::semantics::monitors {

std::unique_ptr<Monitor> atomic_steps();
std::unique_ptr<Monitor> constraints();
std::unique_ptr<Monitor> coverage();
std::unique_ptr<Monitor> data_races();
std::unique_ptr<Monitor> writes();
std::unique_ptr<Monitor> happens_before();
std::unique_ptr<Monitor> objects();
std::unique_ptr<Monitor> program_order(ProgramOrder& order);
std::unique_ptr<Monitor> properties();
std::unique_ptr<Monitor> races();
std::unique_ptr<Monitor> rounds();
std::unique_ptr<Monitor> rows();

/// Holds the state back if a constraint is false of it. For the end of set-up, of which monitors are not told.
void constrain_start(Action& action);
/// Whether a constraint has held this state back.
bool is_held_back(Semantics& world, Reader& state);

/// The action's access, if it is one that `data-race-free` must check.
std::optional<Access> racing_access(Action& action, const machine::Answer& answer);
/// What the action has done, in the terms of the memory model.
std::vector<MemoryEvent> events_of(Action& action, const machine::Answer& answer);

}  // namespace riffle::semantics::monitors
