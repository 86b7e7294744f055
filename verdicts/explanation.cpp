#include "verdicts/explanation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "verdicts/assumptions.hpp"
#include "verdicts/blockers.hpp"
#include "verdicts/internals.hpp"
#include "verdicts/story.hpp"
#include "verdicts/terminal.hpp"

namespace riffle::verdicts {
namespace {

std::string deed(const Step& step) {
  const std::string change =
      step.after.empty() ? step.cell : fmt::format("{}, which goes from {} to {}", step.cell, step.before, step.after);
  switch (step.primitive) {
    case Primitive::Read:
      return step.after.empty() ? "looks at " + step.cell : fmt::format("reads {} and sees {}", step.cell, step.after);
    case Primitive::Write: return "writes " + change;
    case Primitive::Update: return "updates " + change + " in one step";
    case Primitive::CompareExchange: return "compare-exchanges " + change;
    case Primitive::Call:
      return fmt::format("calls {}, whose count goes from {} to {}", step.cell, step.before, step.after);
    case Primitive::Choose: return fmt::format("goes on with {} being {}", step.cell, step.after);
    case Primitive::Fence: return "passes a fence";
    case Primitive::Lock: return "locks " + step.cell;
    case Primitive::Unlock: return "unlocks " + step.cell;
    case Primitive::Wait: return "starts to wait on " + step.cell;
    case Primitive::Wake: return "wakes from " + step.cell;
    case Primitive::Notify: return "notifies " + step.cell;
    case Primitive::Await: return step.cell.empty() ? "ends its wait" : "gets past " + step.cell;
    case Primitive::Enter: return "gets its turn on " + step.cell;
    case Primitive::Suspend: return "suspends, giving up " + step.cell;
    case Primitive::Spawn: return "starts a task";
    case Primitive::Join: return "joins a task";
    case Primitive::Detach: return "detaches a task";
    case Primitive::Free: return "frees " + step.cell;
    case Primitive::Destroy: return "destroys " + step.cell;
    case Primitive::Invalidate: return "invalidates what points into " + step.cell;
    case Primitive::Blocked: return step.cell.empty() ? "is stuck" : "is stuck on " + step.cell;
    case Primitive::Fail: return "fails";
    case Primitive::Exit: return "ends the program";
    case Primitive::Start: return "starts";
    case Primitive::End: break;
  }
  return "has taken the last step";
}

std::string tell_step(const Step& step) {
  if (step.primitive == Primitive::Blocked && step.note == kLoopsForEver) return action_of(step);
  return step.note.empty() ? deed(step) : fmt::format("{} ({})", deed(step), step.note);
}

std::string remark(const Card& card, std::size_t index) {
  if (!card.stale_read) return {};
  const std::size_t read = card.stale_read->read + 1;
  if (index == card.stale_read->used_by) return fmt::format(" It still relies on what it read in step {}.", read);
  const bool changes = index == card.stale_read->overtaken_by && (*card.trace)[index].writes();
  return changes ? fmt::format(" What step {} read is now stale.", read) : "";
}

std::string tell_verdict(const Card& card) {
  return fmt::format("{} {}{}. {}", card.name, card.verdict == Verdict::Holds ? "" : "is ", word(card.verdict),
                     card.message);
}

/// The card's own reason has been told already, but for its line in the spec.
std::string tell_blockers(const Card& card) {
  std::string out;
  if (card.verdict != Verdict::Inconclusive) return out;
  for (bool is_own = true; const Blocker& one : blockers_of(card)) {
    if (!std::exchange(is_own, false))
      out += wrapped(fmt::format("Also{}: {}", one.at.known() ? ", at " + one.at.str() : "", one.message), 2, 2);
    if (!one.spec_line.empty()) out += fmt::format("    {}\n", printable(tell_spec_line(one)));
  }
  return out;
}

}  // namespace

std::string explain(const Report& report, const Card& card) {
  std::string out = wrapped(tell_verdict(card), 0, 0) + tell_blockers(card);
  if (!card.trace) return out + "It has no trace.\n";
  std::vector<std::pair<std::string, std::pair<std::string, std::string>>> values;
  std::string story;
  bool cycling = false;
  for (const std::size_t index : shown_steps(*card.trace)) {
    const Step step = told_step(card, index);
    if (step.in_cycle && !std::exchange(cycling, true)) story += "From here on, for ever:\n";
    story += wrapped(fmt::format("{:>3}. {} {}{}.{}", index + 1, report.label(step), tell_step(step),
                                 step.at.known() ? " at " + step.at.str() : "", remark(card, index)),
                     0, 5);
    if (step.before.empty() || step.lags || card.is_about_memory()) continue;
    const auto known = std::ranges::find(values, step.cell, [](const auto& one) { return one.first; });
    (known != values.end() ? *known : values.emplace_back(step.cell, std::pair(step.before, ""))).second.second =
        step.after;
  }
  std::vector<std::string> before;
  std::vector<std::string> after;
  for (const auto& [cell, ends] : values) {
    before.push_back(fmt::format("{} is {}", cell, ends.first));
    after.push_back(fmt::format("{} is {}", cell, ends.second));
  }
  out += '\n';
  if (!values.empty()) out += wrapped(fmt::format("At first, {}.", fmt::join(before, ", ")), 0, 2);
  out += story;
  if (const std::string minor = tell_minor_steps(*card.trace); !minor.empty()) out += wrapped(minor, 0, 2);
  if (!values.empty()) out += wrapped(fmt::format("By then, {}.", fmt::join(after, ", ")), 0, 2);
  for (const std::string& gap : card.assumed) out += wrapped("In spite of: " + gap, 0, 2);
  return card.hint ? out + '\n' + wrapped(tell_hint(card), 0, 2) : out;
}

std::string explain(const Scan::Finding& finding) {
  return wrapped(fmt::format("Finding {} in {} is {}{}.{}", finding.id, finding.subject, finding.confidence(),
                             finding.known ? ", and known" : "", finding.is_likely() ? "" : " " + finding.doubt),
                 0, 0) +
         explain(finding.as_report(), finding.card);
}

std::string explain(const Scan::Subject& subject) {
  const bool is_program = subject.entries == std::vector<std::string>{"main"};
  std::string out = wrapped(fmt::format("{} is {}{}. Its entries: {}.", subject.name, standing_of(subject),
                                        is_program ? "" : ", for two calls at once after at most one other",
                                        fmt::join(subject.entries, ", ")),
                            0, 2);
  for (const Card& card : subject.report.cards)
    out += card.trace ? explain(subject.report, card) : wrapped(tell_verdict(card), 0, 2) + tell_blockers(card);
  for (const std::string& assumption : grouped_assumptions(subject.report.assumptions))
    out += wrapped("Assumed: " + assumption, 0, 2);
  return out;
}

}  // namespace riffle::verdicts
