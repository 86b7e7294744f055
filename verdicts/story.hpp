// Traces, told for people.
#pragma once

#include "verdicts/report.hpp"

namespace riffle::verdicts {

/// Without the steps that only mark a start or an end, and the choices that nothing came of.
std::vector<Step> essential_steps(const std::vector<Step>& steps);

std::optional<StaleRead> find_stale_read(const std::vector<Step>& steps);
/// Who read what, who changed it, and which write used the old value.
std::string tell_stale_read(const Report& report, const std::vector<Step>& steps, const StaleRead& stale);

}  // namespace riffle::verdicts
