// Holds a schedule against happens-before. It shares no code with the semantics that produced the schedule.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "interleave/findings.hpp"

namespace riffle::checks {

/// What is wrong with the first step that could not have happened, if there is one.
std::optional<std::string> find_acausal_step(const spec::Declarations& spec, std::span<const Step> steps);

}  // namespace riffle::checks
