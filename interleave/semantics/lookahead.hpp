#pragma once

#include "interleave/semantics/semantics.hpp"

namespace riffle::semantics {

/// For when the thread's next access has split a slot, so that the search must start again. A loop over a buffer would
/// do that once for each element. This runs the thread on alone, for as long as it only reads and writes known values
/// in a loop, and learns the boundaries of all those accesses at once. They are those of a real run, so no slot is
/// split that the search would have left whole.
void learn_boundaries_ahead(Semantics& world, machine::LocalId thread, Reader& state);

}  // namespace riffle::semantics
