// Findings to cards: which counterexamples stand, and which gaps spoil which cards.
#pragma once

#include "verdicts/report.hpp"

namespace riffle::verdicts {

struct Searched {
  model::Model model;
  Findings findings;
};

/// Of the model that the card's trace is a run of.
model::Scope scope_of(const Card& card);

/// `memory` and `outcomes` are the models of the other scopes, with what their searches found, if they needed one.
Report judge(const model::Model& model, const Findings& findings, const Searched& memory = {},
             const Searched& outcomes = {});

/// The cards that a spec gets whatever the search finds.
std::vector<std::string> card_names(const spec::Declarations& spec);

/// The question that a card of this name answers.
std::optional<Concern> concern_of(const spec::Declarations& spec, std::string_view card);

}  // namespace riffle::verdicts
