// The cards, for people.
#pragma once

#include "verdicts/report.hpp"

namespace riffle::verdicts {

/// `failures` are the gate's. Colour only repeats the verdict's word.
std::string render_cards(const Report& report, const std::vector<std::string>& failures, bool colour);

/// The cards of a search that goes on, without the traces that its end will show.
std::string render_early_cards(const Report& report, bool colour);

}  // namespace riffle::verdicts
