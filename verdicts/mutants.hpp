// Whether the gate catches a mutant, and how to say so.
#pragma once

#include "verdicts/report.hpp"

namespace riffle::verdicts {

/// It is undecided.
Mutant untried_mutant(const model::Safeguard& safeguard);
/// A card that is violated in `plain` already catches nothing, and hides what it would catch.
void judge_mutant(Mutant& mutant, const Report& plain, const Report& mutated);

/// "caught", "not caught" or "undecided".
std::string_view standing_of(const Mutant& mutant);
std::string tell_mutants(const std::vector<Mutant>& mutants);

}  // namespace riffle::verdicts
