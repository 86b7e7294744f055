#include "verdicts/hints.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace riffle::verdicts {
namespace {

std::string advice(const Stretch& stretch) {
  const Step& from = stretch.from;
  const Step& to = stretch.to;
  if (from.primitive == Primitive::Lock) {
    return fmt::format("Take {} at {} and {} at {} in one step, as std::scoped_lock does.", from.cell, from.at.str(),
                       to.cell, to.at.str());
  }
  const char* use = to.primitive == Primitive::Call ? "call" : "write";
  if (stretch.suspends_at.known()) {
    return fmt::format(
        "Test {} again after the co_await at {}: what was read at {} may have changed before the {} at {}.", from.cell,
        stretch.suspends_at.str(), from.at.str(), use, to.at.str());
  }
  return fmt::format("Make the read at {} and the {} at {} {}one critical section.", from.at.str(), use, to.at.str(),
                     from.location == to.location && from.atomic ? "one compare-exchange, or " : "");
}

// The search that checks a hint lets no other thread run during a stretch. The nearest to that in real code is one
// mutex for all of the stretches.
std::string mutex_advice(const std::vector<Stretch>& stretches) {
  std::set<std::string> cells;
  std::set<std::string> locks;
  for (const Stretch& stretch : stretches) {
    if (stretch.suspends_at.known()) continue;
    cells.insert(stretch.from.cell);
    locks.insert(stretch.locks.begin(), stretch.locks.end());
  }
  if (cells.empty()) return {};
  return fmt::format(
      " All writers of {} must take one and the same mutex{}.", fmt::join(cells, " and "),
      locks.empty() ? ""
                    : fmt::format(": {0}, or a new one that is always taken before {0}", fmt::join(locks, " or ")));
}

}  // namespace

Hint hint_for(const Repair& repair) {
  Hint hint{.checked = repair.checked};
  std::vector<std::string> sentences;
  for (const Stretch& stretch : repair.stretches) {
    if (std::ranges::count(sentences, advice(stretch)) != 0) continue;
    sentences.push_back(advice(stretch));
    hint.stretches.emplace_back(stretch.from.at, stretch.to.at);
  }
  const bool crossed = repair.stretches[0].from.primitive == Primitive::Lock;
  hint.message = fmt::format("{}{}", fmt::join(sentences, " "),
                             crossed ? " Or take them in one order everywhere." : mutex_advice(repair.stretches));
  return hint;
}

}  // namespace riffle::verdicts
