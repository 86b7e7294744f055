// The cards, for people.
#pragma once

#include "verdicts/report.hpp"

namespace riffle::verdicts {

/// `failures` are the gate's. Colour only repeats the verdict's word.
std::string render_cards(const Report& report, const std::vector<std::string>& failures, bool colour);

/// The cards alone, of a search that goes on.
std::string render_early_cards(const Report& report, bool colour);

}  // namespace riffle::verdicts
