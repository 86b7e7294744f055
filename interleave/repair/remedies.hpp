// Finds the changes that would mend a memory error or a data race, and tries them out.
#pragma once

#include "interleave/explore.hpp"
#include "interleave/semantics/semantics.hpp"

namespace riffle::repair {

/// All of its searches together keep to the budget.
std::map<Concern, Repair> find_remedies(machine::Machine& machine, const semantics::Refinements& refinements,
                                        const Findings& findings, const SearchOptions& options);

}  // namespace riffle::repair
