// Findings to cards: which counterexamples stand, and which gaps spoil which cards.
#pragma once

#include "verdicts/report.hpp"

namespace riffle::verdicts {

Report judge(const model::Model& model, const Findings& findings);

/// The cards that a spec gets whatever the search finds.
std::vector<std::string> card_names(const spec::Declarations& spec);

/// The question that a card of this name answers.
std::optional<Concern> concern_of(const spec::Declarations& spec, std::string_view card);

}  // namespace riffle::verdicts
