// Findings to cards: which counterexamples stand, and which gaps spoil which cards.
#pragma once

#include "verdicts/report.hpp"

namespace riffle::verdicts {

Report judge(const model::Model& model, const Findings& findings);

/// The cards that a spec gets whatever the search finds.
std::vector<std::string> card_names(const spec::Declarations& spec);

}  // namespace riffle::verdicts
