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
  return fmt::format(
      "Make the read at {} and the {} at {} {}one critical section, under a mutex that all writers of {} take.",
      from.at.str(), use, to.at.str(), from.location == to.location && from.atomic ? "one compare-exchange, or " : "",
      from.cell);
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
  if (repair.stretches[0].from.primitive == Primitive::Lock)
    sentences.emplace_back("Or take them in one order everywhere.");
  hint.message = fmt::format("{}", fmt::join(sentences, " "));
  return hint;
}

}  // namespace riffle::verdicts
