#pragma once

#include "verdicts/report.hpp"

namespace riffle::verdicts {

/// The card's trace as a story, from the report alone.
std::string explain(const Report& report, const Card& card);

}  // namespace riffle::verdicts
