#pragma once

#include "verdicts/scan.hpp"

namespace riffle::verdicts {

/// The card's trace as a story, from the report alone.
std::string explain(const Report& report, const Card& card);
std::string explain(const Scan::Finding& finding);
/// Its entries, cards and assumptions.
std::string explain(const Scan::Subject& subject);

}  // namespace riffle::verdicts
