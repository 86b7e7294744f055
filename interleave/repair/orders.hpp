#pragma once

#include "interleave/explore.hpp"
#include "interleave/machine/machine.hpp"
#include "interleave/semantics/refinements.hpp"

namespace riffle::repair {

/// For a counterexample that only weak memory orders allow: orders with which a whole search finds none, and of which
/// no one can be weaker. Empty if stronger orders do not help. It takes the states that it searches off the budget.
Repair find_stronger_orders(machine::Machine& machine, semantics::Refinements refinements, const Concern& concern,
                            const Witness& witness, SearchOptions& options);

}  // namespace riffle::repair
