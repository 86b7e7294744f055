#include "verdicts/blockers.hpp"

#include <algorithm>

namespace riffle::verdicts {

std::vector<Blocker> blockers_in(const std::vector<model::Gap>& gaps) {
  std::vector<Blocker> blockers;
  std::set<std::string> seen;
  for (const model::Gap& gap : gaps) {
    // `data-race-free` names all that race.
    const std::string cause = gap.reason == model::Reason::DataRace ? ""
                              : gap.spec_line.empty()               ? gap.at.str() + gap.message
                                                                    : gap.spec_line + gap.subject.name;
    if (seen.insert(cause).second)
      blockers.push_back({std::string(model::code_of(gap.reason)), gap.message, gap.at, gap.spec_line});
  }
  return blockers;
}

std::vector<Blocker> blockers_of(const Card& card) {
  std::vector<Blocker> all = card.blockers;
  if (all.empty() || !card.message.starts_with(all[0].message))
    all.insert(all.begin(), {.code = card.code, .at = card.at});
  all[0].message = card.message;
  return all;
}

std::string tell_spec_line(const Blocker& blocker) {
  return (blocker.spec_line.starts_with('.') ? "for the cell: " : "for the spec: ") + blocker.spec_line;
}

}  // namespace riffle::verdicts
