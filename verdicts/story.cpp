#include "verdicts/story.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace riffle::verdicts {

std::vector<Step> essential_steps(const std::vector<Step>& steps) {
  std::vector<Step> kept;
  std::set<int> acting;
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    if (step->primitive != Primitive::Choose) acting.insert(step->thread);
    if (!step->marks_only() && (step->in_cycle || acting.contains(step->thread))) kept.push_back(*step);
  }
  std::ranges::reverse(kept);
  return kept;
}

std::string tell_stale_read(const Report& report, const std::vector<Step>& steps, const StaleRead& stale) {
  const Step& read = steps[stale.read];
  const Step& other = steps[stale.overtaken_by];
  const Step& use = steps[stale.used_by];
  const std::string opening =
      fmt::format("{} read {} as {} at {}", report.label(read), read.cell, read.before, read.at.str());
  if (!other.writes())
    return fmt::format("{}, and before it had acted on that, so did {} at {}.", opening, report.label(other),
                       other.at.str());
  return fmt::format("{}; {} then {} {} at {}; the {} at {} still acted on the old value.", opening,
                     report.label(other), other.after == read.before ? "wrote it again as" : "changed it to",
                     other.after, other.at.str(), use.primitive == Primitive::Call ? "call" : "write", use.at.str());
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string action_of(const Step& step) {
  std::string text = fmt::format("{}{}{}",
                                 step.primitive == Primitive::Blocked && step.before.empty() && !step.cell.empty()
                                     ? "blocked on"
                                     : word(step.primitive),
                                 step.cell.empty() ? "" : " ", step.cell);
  if (step.writes() && !step.after.empty()) {
    text += fmt::format(": {} -> {}", step.before, step.after);
  } else if (!step.after.empty()) {
    text += ": " + step.after;
  }
  return step.note.empty() ? text : fmt::format("{} ({})", text, step.note);
}

std::string tell_hint(const Hint& hint) {
  return fmt::format("Hint ({}): {}",
                     hint.checked ? "checked: with that made atomic, the card is clean" : "not checked", hint.message);
}

std::string tell_exploration(const Report& report) {
  const Exploration& explored = report.exploration;
  int instances = 0;
  for (const auto& [handler, count] : report.instances) instances += count;
  std::vector<std::string> bound;
  if (instances != 0) bound.push_back(counted(instances, "handler instance"));
  if (report.requests) bound.push_back(counted(*report.requests, "request"));
  if (report.workers) bound.push_back(counted(*report.workers, "worker"));
  for (const auto& [name, count] : report.objects) bound.push_back(fmt::format("{} {}", count, name));
  if (report.limits.max_ops) bound.push_back(fmt::format("at most {}", counted(*report.limits.max_ops, "operation")));
  const std::string schedules =
      explored.interleavings
          ? fmt::format(" ({:.16g} interleaving{})", *explored.interleavings, *explored.interleavings == 1 ? "" : "s")
          : "";
  return fmt::format(
      "Explored {} and {}{} of {}; {} truncated{}.", counted(explored.states, "state"),
      counted(explored.transitions, "transition"), schedules, fmt::join(bound, ", "), explored.truncated,
      explored.bounded_by > Bound::MaxOps ? fmt::format("; stopped by {}", word(explored.bounded_by)) : "");
}

bool gating_cards_hold(const Report& report) {
  return std::ranges::all_of(report.cards,
                             [](const Card& card) { return !card.gates || card.verdict == Verdict::Holds; });
}

std::string tell_gate(const Report& report, const std::vector<std::string>& failures) {
  const auto open = std::ranges::count(report.cards, Verdict::Inconclusive, &Card::verdict);
  const std::string unproved =
      fmt::format("{} {} nothing.", counted(open, "inconclusive card"), open == 1 ? "proves" : "prove");
  if (failures.empty() && !gating_cards_hold(report)) return "Nothing failed, but " + unproved;
  const std::string gate =
      failures.empty() ? "The gate passes." : fmt::format("The gate fails: {}.", fmt::join(failures, "; "));
  return open == 0 ? gate : gate + " " + unproved;
}

}  // namespace riffle::verdicts
