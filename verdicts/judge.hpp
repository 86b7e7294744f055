// Findings to cards: which counterexamples stand, and which gaps spoil which cards.
#pragma once

#include "verdicts/report.hpp"

namespace riffle::verdicts {

struct Searched {
  model::Model model;
  Findings findings;
};

/// The model for `memory-safe` and `data-race-free`, and what its search found, if it needed one.
using MemoryCheck = Searched;

/// Whether the card's trace is a run of that model.
bool is_from_memory_check(const Card& card);

Report judge(const model::Model& model, const Findings& findings, const MemoryCheck& memory = {});

/// The cards that a spec gets whatever the search finds.
std::vector<std::string> card_names(const spec::Declarations& spec);

/// The question that a card of this name answers.
std::optional<Concern> concern_of(const spec::Declarations& spec, std::string_view card);

}  // namespace riffle::verdicts
