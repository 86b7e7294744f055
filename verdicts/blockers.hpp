// All that keeps a card from being decided, so that one run is enough to settle it.
#pragma once

#include "verdicts/report.hpp"

namespace riffle::verdicts {

/// In the order of the gaps. Those that one change settles count as one.
std::vector<Blocker> blockers_in(const std::vector<model::Gap>& gaps);

/// Of an inconclusive card: its own reason, and then the others.
std::vector<Blocker> blockers_of(const Card& card);

std::string tell_spec_line(const Blocker& blocker);

}  // namespace riffle::verdicts
