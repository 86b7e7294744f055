#include "verdicts/other_counts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "interleave/model/raising.hpp"
#include "verdicts/claims.hpp"

namespace riffle::verdicts {
namespace {

constexpr std::string_view kStale = "stale-read:";

bool is_decided_by_a_run(const Card& card) { return card.trace && card.verdict != Verdict::Inconclusive; }

void renumber_handlers(Card& card, const Report& from, Report& to) {
  for (Step& step : *card.trace) {
    const std::string& handler = from.handlers[step.handler];
    step.handler = static_cast<int>(std::ranges::find(to.handlers, handler) - to.handlers.begin());
    if (step.handler == std::ssize(to.handlers)) to.handlers.push_back(handler);
  }
}

}  // namespace

void adopt_traces(Report& report, const Report& other, bool larger) {
  std::vector<Card>& cards = report.cards;
  for (Card card : other.cards) {
    const bool stale = card.name.starts_with(kStale);
    const auto own = std::ranges::find(cards, card.name.substr(stale ? kStale.size() : 0), &Card::name);
    if (!is_decided_by_a_run(card) || own == cards.end() || is_decided_by_a_run(*own) ||
        report.card(std::string(kStale) + own->name))
      continue;
    const bool may_confuse_keys = card.raised.keys < own->raised.keys && !card.assumed.empty();
    if (!larger && (own->verdict != Verdict::Inconclusive || may_confuse_keys)) continue;
    if (card.raised != report.raised && card.raised == other.raised && card.raised.any())
      card.message += fmt::format(" This run has {}.", model::describe(card.raised));
    renumber_handlers(card, other, report);
    if (card.name.starts_with("binding:")) report.binding = other.binding;
    std::erase(report.coverage.vacuous, own->name);
    if (stale) {
      cards.insert(own + 1, std::move(card));
    } else {
      *own = std::move(card);
    }
  }
  for (Violation violation : other.violations) {
    if (report.card(violation.card.name)->verdict != Verdict::Violated || violation.doubtful) continue;
    renumber_handlers(violation.card, other, report);
    report.violations.push_back(std::move(violation));
  }
  report.races.insert(other.races.begin(), other.races.end());
  resolve_claims(std::array{&report}, std::array{&report});
}

void note_unfinished(Report& report, const model::Raised& tried, Bound stopped_by) {
  if (stopped_by == Bound::Interrupt) report.exploration.bounded_by = stopped_by;
  for (Card& card : report.cards) {
    if (card.code == model::code_of(model::Reason::SeveralObjects) && !card.claim)
      card.message += fmt::format(" A search with {} was stopped by {}.", model::describe(tried), word(stopped_by));
  }
}

}  // namespace riffle::verdicts
