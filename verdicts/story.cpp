#include "verdicts/story.hpp"

#include "interleave/repair/stale_read.hpp"
#include "verdicts/hints.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace riffle::verdicts {
namespace {

/// As model::Field words the parts of a map, but for whether it has a key.
bool is_part_of_table(std::string_view cell) {
  return cell.find("[key") != std::string_view::npos || cell.starts_with("the inner state of ") ||
         (cell.starts_with("key") && cell.find(" of ") != std::string_view::npos);
}

void name_missed_writes(std::vector<Step>& steps) {
  std::map<std::int64_t, std::size_t> latest;  // by location
  for (std::size_t index = 0; index < steps.size(); ++index) {
    Step& step = steps[index];
    if (step.writes() && !step.lags) latest[step.location] = index;
    if (!step.lags) continue;
    if (latest.contains(step.location)) step.missed = latest[step.location];
    const std::string later = step.missed
                                  ? fmt::format("step {} has written {}", *step.missed + 1, steps[*step.missed].after)
                                  : "a later value has been written";
    const std::string lag = step.primitive == Primitive::Write ? fmt::format("is overwritten, though {} already", later)
                                                               : fmt::format("reads {}, though {}", step.before, later);
    step.note = step.note.empty() ? lag : fmt::format("{}; {}", lag, step.note);
  }
}

}  // namespace

std::vector<Step> essential_steps(const std::vector<Step>& steps) {
  std::vector<Step> kept;
  std::set<int> acting;
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    if (step->primitive != Primitive::Choose) acting.insert(step->thread);
    if (!step->marks_only() && (step->in_cycle || acting.contains(step->thread))) kept.push_back(*step);
  }
  std::ranges::reverse(kept);
  name_missed_writes(kept);
  return kept;
}

void mark_minor_steps(std::vector<Step>& steps) {
  // The last two may be the accesses that race.
  const auto end = steps.end() - std::min<std::ptrdiff_t>(2, std::ssize(steps));
  for (auto first = steps.begin(); first != end;) {
    const auto elsewhere = [&](const Step& step) { return step.thread != first->thread || step.at != first->at; };
    std::vector<Step*> accesses;
    for (const auto last = std::find_if(first, end, elsewhere); first != last; ++first) {
      if (!first->declared && first->note.empty() &&
          (first->primitive == Primitive::Read || first->primitive == Primitive::Write))
        accesses.push_back(&*first);
    }
    // A call begins with the container itself. Its entries are the model's own.
    const auto weight = [&](const Step* step) {
      return std::tuple(step->writes(), !is_part_of_table(step->cell), step->cell == accesses[0]->cell,
                        !step->after.empty(), step->after != "set", step);
    };
    const auto most = std::ranges::max_element(accesses, {}, weight);
    for (Step* step : accesses) step->minor = step != *most;
  }
  for (const Step& step : steps) {
    if (step.missed) steps[*step.missed].minor = false;
  }
}

std::vector<std::size_t> shown_steps(const std::vector<Step>& steps) {
  std::vector<std::size_t> shown;
  for (std::size_t index = 0; index < steps.size(); ++index) {
    if (!steps[index].minor) shown.push_back(index);
  }
  return shown;
}

std::string tell_minor_steps(const std::vector<Step>& steps) {
  const auto minor = std::ranges::count_if(steps, &Step::minor);
  return minor == 0 ? "" : fmt::format("Not shown: {} within these same statements.", counted(minor, "more step"));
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

void tell_as_of_other_model(std::vector<Step>& steps) {
  for (Step& step : steps) step.op = 0;
  mark_minor_steps(steps);
}

void tell_interruption(const Report& report, Card& card) {
  std::vector<Step>& steps = *card.trace;
  tell_as_of_other_model(steps);
  if (std::ranges::any_of(steps, &Step::lags)) return;
  card.stale_read = repair::find_overtaken_access(steps);
  if (!card.stale_read) return;
  Step& access = steps[card.stale_read->read];
  Step& other = steps[card.stale_read->overtaken_by];
  Step& next = steps[card.stale_read->used_by];
  access.minor = other.minor = next.minor = false;
  card.at = access.at;
  card.message = fmt::format("{} {} {} at {}, and {} writes it at {} before that call goes on at {}. {}",
                             report.label(access), access.writes() ? "writes" : "reads", access.cell, access.at.str(),
                             report.label(other), other.at.str(), next.at.str(), card.message);
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string action_of(const Step& step) {
  if (step.primitive == Primitive::Blocked && step.note == kLoopsForEver)
    return step.before.empty() ? step.note : fmt::format("{}, while {} is {}", step.note, step.cell, step.before);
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

std::string tell_hint(const Card& card) {
  const bool is_of_orders = card.hint->message.starts_with(kUseOrder);
  const char* how = !card.hint->checked ? "not checked"
                    : card.is_about_memory() || is_of_orders
                        ? "checked: with that change, the card has no counterexample"
                        : "checked: with that made atomic, the card is clean";
  return fmt::format("Hint ({}): {}", how, card.hint->message);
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
  if (report.raised.keys > 1) bound.push_back(counted(report.raised.keys, "key"));
  for (const std::string& name : report.constraints) bound.push_back("within " + name);
  if (report.limits.max_ops) bound.push_back(fmt::format("at most {}", counted(*report.limits.max_ops, "operation")));
  const std::string schedules =
      explored.interleavings
          ? fmt::format(" ({:.16g} interleaving{})", *explored.interleavings, *explored.interleavings == 1 ? "" : "s")
          : "";
  return fmt::format(
      "Explored {} and {}{} of {}; {} truncated{}{}.", counted(explored.states, "state"),
      counted(explored.transitions, "transition"), schedules, fmt::join(bound, ", "), explored.truncated,
      explored.held_back != 0 ? fmt::format(", {} held back", explored.held_back) : "",
      explored.bounded_by > Bound::MaxOps ? fmt::format("; stopped by {}", word(explored.bounded_by)) : "");
}

std::string tell_outcome(const Report& report) {
  const std::string outcome(report.outcome());
  return outcome == "exploration-only" ? outcome + " (no property, so only the built-in cards)" : outcome;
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
