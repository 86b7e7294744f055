// Under `scan_rules`, a failure is the callers' fault if it also happens when their calls come one after another, and
// no thread or task of the code has a part in it.
#pragma once

#include "interleave/search/graph_options.hpp"

namespace riffle {

/// Whether it has found anything that could be misuse.
bool has_failures(const Exploration& exploration);
/// Turns the failures that the serial search shows to be misuse into assumptions. `swept` is how far that search got.
void excuse_misuse(Findings& findings, const Exploration& serial, const search::SweptPairs& swept, int requests);

}  // namespace riffle
