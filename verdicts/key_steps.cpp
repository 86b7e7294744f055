#include "verdicts/key_steps.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "verdicts/story.hpp"

namespace riffle::verdicts {
namespace {

constexpr std::size_t kEnoughSteps = 6;

bool ends_a_life(const Step& step) {
  return step.primitive == Primitive::Free || step.primitive == Primitive::Destroy ||
         step.primitive == Primitive::Invalidate;
}

bool is_same_statement(const Step& one, const Step& other) {
  const auto statement = [](const Step& step) {
    return std::tie(step.handler, step.instance, step.task, step.at.file, step.at.line);
  };
  return statement(one) == statement(other);
}

std::set<std::size_t> steps_at_fault(const Card& card, const std::vector<std::size_t>& shown) {
  const std::vector<Step>& steps = *card.trace;
  if (const auto& stale = card.stale_read) return {stale->read, stale->overtaken_by, stale->used_by};
  std::set<std::size_t> found;
  const std::size_t last = card.name == spec::kDataRaceFree ? 2 : 1;
  found.insert(shown.end() - static_cast<std::ptrdiff_t>(std::min(last, shown.size())), shown.end());
  bool wants_death = card.name == spec::kMemorySafe;
  for (const std::size_t index : std::views::reverse(shown)) {
    if (steps[index].primitive == Primitive::Blocked ||
        (ends_a_life(steps[index]) && std::exchange(wants_death, false)))
      found.insert(index);
  }
  return found;
}

bool tells_more(const Card& card, const Step& step, const std::set<std::size_t>& kept) {
  if (!step.at.known() || step.primitive == Primitive::Choose) return false;
  // Beside a stale read, it is the writes that make the outcome.
  if (card.stale_read) return step.writes();
  // When a wait began matters, also if the thread is then stuck in that same statement.
  return step.primitive == Primitive::Wait ||
         std::ranges::none_of(kept, [&](std::size_t other) { return is_same_statement(step, (*card.trace)[other]); });
}

}  // namespace

std::vector<std::size_t> key_steps(const Card& card) {
  const std::vector<Step>& steps = *card.trace;
  const std::vector<std::size_t> shown = shown_steps(steps);
  std::set<std::size_t> kept = steps_at_fault(card, shown);
  for (const std::size_t index : std::views::reverse(shown)) {
    if (kept.size() >= kEnoughSteps) break;
    if (shown.size() <= kEnoughSteps || tells_more(card, steps[index], kept)) kept.insert(index);
  }
  return {kept.begin(), kept.end()};
}

}  // namespace riffle::verdicts
