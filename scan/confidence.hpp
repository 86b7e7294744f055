// Whether the code shows that the two sides of a counterexample are meant to run at once.
#pragma once

#include "scan/subject.hpp"
#include "verdicts/report.hpp"

namespace riffle::scan {

/// Why it is only `possible`, as a sentence. Empty if it is `likely`.
std::string doubt_about(const verdicts::Violation& violation, const Subject& subject, const verdicts::Report& report);

/// Whether the thread of that step holds a lock as it takes the step.
bool holds_lock(const std::vector<Step>& steps, std::size_t index);

/// Of a race: the indexes of its two accesses.
std::optional<std::array<std::size_t, 2>> racing_steps(const verdicts::Card& card);

}  // namespace riffle::scan
