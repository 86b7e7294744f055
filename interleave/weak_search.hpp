// The search that follows the memory model. It comes after the sequentially consistent one, where that one's robustness
// check suspects the memory orders. The check is an intricate argument, so a small search does not rest on it alone.
#pragma once

#include <functional>
#include <set>

#include "interleave/checks/weak_memory.hpp"
#include "interleave/explore.hpp"

namespace riffle {

/// One search for the counterexamples that the findings lack, which replaces their observations with its own. It may
/// end once it has those that are `enough`.
using SearchAgain = std::function<Exploration(const semantics::Rules& rules, const search::Budget& budget,
                                              const std::set<Concern>& enough)>;

/// Adds what weak memory allows to the findings, or else a gap for each suspicion.
void search_weak_memory(const model::Model& model, const std::set<checks::Suspicion>& suspicions,
                        const SearchOptions& options, semantics::Refinements& refinements, Findings& findings,
                        const SearchAgain& search);

}  // namespace riffle
