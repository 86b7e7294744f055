// Finds the stretches that would mend a counterexample if they were atomic, and tries them out.
#pragma once

#include "interleave/explore.hpp"
#include "interleave/semantics/semantics.hpp"

namespace riffle::repair {

std::map<Concern, Repair> find_repairs(machine::Machine& machine, const semantics::Refinements& refinements,
                                       const Findings& findings, SearchOptions options);

}  // namespace riffle::repair
