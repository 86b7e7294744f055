#include "verdicts/key_steps.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "verdicts/story.hpp"

namespace riffle::verdicts {
namespace {

constexpr std::size_t kEnoughSteps = 6;
constexpr std::size_t kMostStepsUnfolded = 20;
constexpr std::size_t kMostStepsIfFolded = 16;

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
        (steps[index].ends_a_life() && std::exchange(wants_death, false)))
      found.insert(index);
  }
  const auto last_lag = std::ranges::find_if(steps.rbegin(), steps.rend(), &Step::lags);
  if (last_lag != steps.rend()) found.insert(steps.rend() - last_lag - 1);
  if (last_lag != steps.rend() && last_lag->missed) found.insert(*last_lag->missed);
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

/// What the steps at fault work on. A failure goes by the reads that its statement has just made.
std::set<std::string> cells_at_fault(const std::vector<Step>& steps, const std::set<std::size_t>& at_fault) {
  std::set<std::string> cells;
  for (const std::size_t index : at_fault) {
    cells.insert(steps[index].cell);
    if (steps[index].primitive != Primitive::Fail) continue;
    bool wants_one = true;
    for (const Step& earlier : std::views::reverse(std::views::take(steps, static_cast<std::ptrdiff_t>(index)))) {
      if (earlier.primitive != Primitive::Read || earlier.thread != steps[index].thread) continue;
      if (!std::exchange(wants_one, false) && !is_same_statement(earlier, steps[index])) break;
      cells.insert(earlier.cell);
    }
  }
  cells.erase("");
  return cells;
}

}  // namespace

std::vector<std::size_t> explaining_steps(const Card& card) {
  const std::vector<Step>& steps = *card.trace;
  std::vector<std::size_t> shown = shown_steps(steps);
  if (shown.size() <= kMostStepsUnfolded) return shown;
  std::set<std::size_t> kept = steps_at_fault(card, shown);
  const std::set<std::string> cells = cells_at_fault(steps, kept);
  const auto cycle = std::ranges::find_if(shown, [&](std::size_t index) { return steps[index].in_cycle; });
  if (cycle != shown.end()) kept.insert(*cycle);
  // The latest come first. A choice is an input of the run, so it counts however early it is.
  const auto keep = [&](std::size_t most, const auto& explains) {
    for (const std::size_t index : std::views::reverse(shown)) {
      if (kept.size() < most && explains(steps[index])) kept.insert(index);
    }
  };
  keep(kept.size() + kEnoughSteps, [](const Step& step) { return step.primitive == Primitive::Choose; });
  keep(kMostStepsIfFolded, [&](const Step& step) {
    return step.in_cycle || step.lags || cells.contains(step.cell) || (card.gates && step.declared && step.writes());
  });
  keep(kEnoughSteps, [&](const Step& step) { return tells_more(card, step, kept); });
  return {kept.begin(), kept.end()};
}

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
