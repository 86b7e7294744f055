#include "verdicts/mutants.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "verdicts/story.hpp"

namespace riffle::verdicts {
namespace {

std::string change_of(const model::Safeguard& safeguard) {
  using enum model::Safeguard::Kind;
  const auto with = [&](std::string_view preposition) {
    return safeguard.subject.empty() ? "" : fmt::format(" {} {}", preposition, safeguard.subject);
  };
  switch (safeguard.kind) {
    case Lock: return "without the lock" + with("of");
    case Notify: return "without the notify" + with("of");
    case WaitLoop: return "without the loop around the wait" + with("on");
    case Join: return "without the join";
    case Atomicity: break;
  }
  return "without the atomicity of the update" + with("of");
}

bool fails_the_gate(const Card* card) { return card && card->gates && card->verdict == Verdict::Violated; }

/// A property counts as one with its `stale-read:` card.
bool is_broken_in(const Report& report, std::string_view card) {
  constexpr std::string_view kStale = "stale-read:";
  if (card.starts_with(kStale)) card.remove_prefix(kStale.size());
  return fails_the_gate(report.card(card)) || fails_the_gate(report.card(fmt::format("{}{}", kStale, card)));
}

}  // namespace

Mutant untried_mutant(const model::Safeguard& safeguard) {
  return {.change = change_of(safeguard), .at = safeguard.at, .undecided = true};
}

void judge_mutant(Mutant& mutant, const Report& plain, const Report& mutated) {
  mutant.by.clear();
  for (const Card& card : mutated.cards) {
    if (fails_the_gate(&card) && !is_broken_in(plain, card.name)) mutant.by.push_back(card.name);
  }
  mutant.undecided = !mutant.caught() && !gating_cards_hold(mutated);
}

std::string_view standing_of(const Mutant& mutant) {
  return mutant.caught() ? "caught" : mutant.undecided ? "undecided" : "not caught";
}

std::string tell_mutants(const std::vector<Mutant>& mutants) {
  if (mutants.empty()) return "The handlers reach no safeguard to take away.";
  const std::string caught = fmt::format("This gate catches {} of {}.", std::ranges::count_if(mutants, &Mutant::caught),
                                         counted(mutants.size(), "broken safeguard"));
  const auto undecided = std::ranges::count_if(mutants, &Mutant::undecided);
  if (undecided == 0) return caught;
  return fmt::format("{} {} undecided, since a gating card is then inconclusive or is violated in any case.", caught,
                     undecided == 1 ? "1 is" : fmt::format("{} are", undecided));
}

}  // namespace riffle::verdicts
