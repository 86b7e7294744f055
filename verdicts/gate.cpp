#include "verdicts/gate.hpp"

#include <algorithm>

#include "spec/names.hpp"
#include "support/error.hpp"

namespace riffle::verdicts {

void Gate::validate(const std::string& spec, const std::vector<std::string>& cards) const {
  for (const std::string& name : require_holds) {
    if (std::ranges::count(cards, name) == 0)
      throw InputError("--require-holds: spec '{}' has no card '{}'.{}", spec, name, spec::suggestion(name, cards));
  }
}

std::vector<std::string> Gate::failures(const Report& report) const {
  std::vector<std::string> reasons;
  for (const Card& card : report.cards) {
    const bool required = std::ranges::count(require_holds, card.name) != 0 || (require_all && card.must_be_decided());
    if ((card.verdict == Verdict::Violated && card.gates) || (card.verdict != Verdict::Holds && required)) {
      reasons.push_back(fmt::format("{} is {}", card.name, word(card.verdict)));
    }
  }
  if (report.exploration.bounded_by == Bound::Interrupt ||
      std::ranges::count(report.cards, kInterrupted, &Card::message) != 0)
    reasons.emplace_back("the search was interrupted");
  if (require_all && std::ranges::none_of(report.cards, &Card::declared))
    reasons.emplace_back("the spec declares no property");
  if (strict_coverage && report.exploration.bounded_by == Bound::None) {
    if (!report.coverage.never_run.empty()) reasons.emplace_back("a write or a handler never ran");
    if (!report.coverage.vacuous.empty()) reasons.emplace_back("a property is vacuous");
  }
  return reasons;
}

}  // namespace riffle::verdicts
