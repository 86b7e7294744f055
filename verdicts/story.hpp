// Traces, told for people.
#pragma once

#include "verdicts/report.hpp"

namespace riffle::verdicts {

/// Without the steps that only mark a start or an end, and the choices that nothing came of.
std::vector<Step> essential_steps(const std::vector<Step>& steps);

/// Who read what, who changed it, and which write used the old value. Ends in a space, or is empty.
std::string stale_read_story(const Report& report, const std::vector<Step>& steps);

}  // namespace riffle::verdicts
