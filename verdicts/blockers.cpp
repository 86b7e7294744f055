#include "verdicts/blockers.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace riffle::verdicts {
namespace {

/// A class gets the largest count that any gap needs.
std::string spec_line_of(const model::Gap& gap, const std::vector<model::Gap>& all) {
  if (gap.shortage.objects == 0) return gap.spec_line;
  int count = 0;
  for (const model::Gap& other : all)
    count = std::max(count, other.subject == gap.subject ? other.shortage.objects : 0);
  return fmt::format(R"(riffle::objects("{}", {}),)", gap.subject.name, count);
}

}  // namespace

std::vector<Blocker> blockers_in(const std::vector<model::Gap>& gaps) {
  std::vector<Blocker> blockers;
  std::set<std::string> seen;
  for (const model::Gap& gap : gaps) {
    const std::string line = spec_line_of(gap, gaps);
    // `data-race-free` names all that race.
    const std::string cause = gap.reason == model::Reason::DataRace ? ""
                              : line.empty()                        ? gap.at.str() + gap.message
                                                                    : line + gap.subject.name;
    if (seen.insert(cause).second)
      blockers.push_back({std::string(model::code_of(gap.reason)), gap.message, gap.at, line});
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
