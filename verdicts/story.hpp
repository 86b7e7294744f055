// The sentences that all renderings share.
#pragma once

#include "verdicts/report.hpp"

namespace riffle::verdicts {

/// Without the steps that only mark a start or an end, and without the choices that led to no later step.
std::vector<Step> essential_steps(const std::vector<Step>& steps);
/// A library call is many accesses at one place in the user's code. Marks all but the one that tells most as minor.
void mark_minor_steps(std::vector<Step>& steps);
/// Does that, and takes off the numbers of operations: those that `riffle extract` shows are of the declared model.
void tell_as_of_other_model(std::vector<Step>& steps);
/// The indexes of the steps that are not minor.
std::vector<std::size_t> shown_steps(const std::vector<Step>& steps);
/// Empty if no step is minor.
std::string tell_minor_steps(const std::vector<Step>& steps);

/// Who read what, who changed it, and which write used the old value.
std::string tell_stale_read(const Report& report, const std::vector<Step>& steps, const StaleRead& stale);
/// For a card of `serializable` with a trace: finds where one call was overtaken, and words and marks the card so.
void tell_interruption(const Report& report, Card& card);
std::string counted(std::uint64_t count, std::string_view noun);
std::string action_of(const Step& step);
std::string tell_hint(const Card& card);
std::string tell_exploration(const Report& report);
/// Its word, and the meaning of one that does not speak for itself.
std::string tell_outcome(const Report& report);
bool gating_cards_hold(const Report& report);
/// `failures` are the gate's.
std::string tell_gate(const Report& report, const std::vector<std::string>& failures);

}  // namespace riffle::verdicts
