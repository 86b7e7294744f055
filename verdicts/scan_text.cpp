#include "verdicts/scan_text.hpp"

#include <fmt/color.h>
#include <fmt/format.h>

#include <algorithm>

#include "verdicts/story.hpp"
#include "verdicts/terminal.hpp"
#include "verdicts/text.hpp"

namespace riffle::verdicts {
namespace {

constexpr std::size_t kMaxStepsShown = 12;

std::string heading(std::string_view word, bool colour) {
  using enum fmt::terminal_color;
  const std::string padded = fmt::format("{:<12}", word);
  const fmt::terminal_color tint = word == "proved" ? green : word == "likely" || word == "faulty" ? red : yellow;
  return colour ? fmt::format(fg(tint) | fmt::emphasis::bold, "{}", padded) : padded;
}

std::string render_finding(const Scan::Finding& finding, bool colour) {
  const Card& card = finding.card;
  std::string out = fmt::format("{}  {}  {}  {}  {}\n", heading(finding.known ? "known" : finding.confidence(), colour),
                                card.name, printable(finding.subject), printable(card.at.str()), finding.id);
  if (finding.known) return out;
  out += wrapped(card.message, 4, 4);
  if (!finding.is_likely()) return out + wrapped(finding.doubt, 4, 4) + '\n';
  out += render_trace(finding.as_report(), card, kMaxStepsShown);
  return out + (card.hint ? wrapped(tell_hint(card), 4, 4) : "") + '\n';
}

std::string_view first_error(std::string_view message) {
  const std::size_t error = message.find("error: ");
  const std::size_t start = error == std::string_view::npos ? 0 : message.rfind('\n', error) + 1;
  return message.substr(start, message.find('\n', start) - start);
}

}  // namespace

std::string tell_subject(const Scan::Subject& subject) {
  std::vector<std::string> violated;
  for (const Card& card : subject.report.cards) {
    if (card.verdict == Verdict::Violated) violated.push_back(card.name);
  }
  if (!violated.empty()) return fmt::format("violates {}", fmt::join(violated, ", "));
  const auto open = std::ranges::find(subject.report.cards, Verdict::Inconclusive, &Card::verdict);
  if (open == subject.report.cards.end())
    return fmt::format("{} {}", subject.entries.size(), subject.entries.size() == 1 ? "entry" : "entries");
  return fmt::format("{}: {}{}", open->name, open->at.known() ? open->at.str() + ": " : "", open->message);
}

std::string tell_scan(const Scan& scan) {
  const auto subjects = [&](std::string_view standing) {
    return std::ranges::count(scan.subjects, standing, standing_of);
  };
  const auto likely = std::ranges::count_if(scan.findings, &Scan::Finding::is_likely);
  const auto known = std::ranges::count_if(scan.findings, &Scan::Finding::known);
  const std::vector<std::string> failures = scan.failures();
  return fmt::format(
      "{}: {} proved, {} faulty, {} not covered. {}: {} likely, {} possible{}. {}",
      counted(scan.subjects.size(), "subject"), subjects("proved"), subjects("faulty"), subjects("not covered"),
      counted(scan.findings.size(), "finding"), likely, std::ssize(scan.findings) - likely,
      known == 0 ? "" : fmt::format(", and {} of them known", known),
      failures.empty() ? "The gate passes." : fmt::format("The gate fails: {}.", fmt::join(failures, "; ")));
}

std::string render_scan(const Scan& scan, bool colour) {
  std::string out;
  for (const bool known : {false, true}) {
    for (const Scan::Finding& finding : scan.findings) {
      if (finding.known == known) out += render_finding(finding, colour);
    }
  }
  if (!out.empty() && !out.ends_with("\n\n")) out += '\n';
  for (const Scan::Subject& subject : scan.subjects)
    out += fmt::format("{}  {}  {}\n", heading(standing_of(subject), colour), printable(subject.name),
                       printable(tell_subject(subject)));
  for (const Scan::Skipped& unit : scan.skipped)
    out += fmt::format("{}  {}  {}\n", heading("skipped", colour), printable(unit.path),
                       printable(first_error(unit.message)));
  return out + (out.empty() ? "" : "\n") + wrapped(tell_scan(scan), 0, 2);
}

}  // namespace riffle::verdicts
