#pragma once

#include "interleave/search/budget.hpp"
#include "interleave/search/recorder.hpp"
#include "interleave/semantics/semantics.hpp"

namespace riffle::search {

/// An unreduced search for one concern, which ends at its first witness or with the budget.
Exploration probe(machine::Machine& machine, semantics::Refinements& refinements, const Concern& concern,
                  const semantics::Rules& rules, Budget budget, std::size_t jobs);

/// What a search for `serializable` needs first. Does nothing for another model. Throws as a Search does.
void gather_serial_outcomes(semantics::Semantics& semantics, const Recorder& recorder, Budget& budget,
                            std::size_t jobs);

}  // namespace riffle::search
