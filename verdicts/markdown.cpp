#include "verdicts/markdown.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "verdicts/assumptions.hpp"
#include "verdicts/blockers.hpp"
#include "verdicts/internals.hpp"
#include "verdicts/key_steps.hpp"
#include "verdicts/mutants.hpp"
#include "verdicts/scan_text.hpp"
#include "verdicts/story.hpp"
#include "verdicts/terminal.hpp"

namespace riffle::verdicts {
namespace {

constexpr std::size_t kMaxBytes = 60'000;
constexpr const char* kHeadOfSteps = "\n| Step | Handler | Does | At |\n|---|---|---|---|\n";

/// Users' text, with nothing in it that could become markup, a link or a mention.
std::string plain(std::string_view text) {
  std::string out;
  for (const char letter : printable(text)) {
    if (std::string_view("\\`*_[]<>|&~#!$@").find(letter) != std::string_view::npos) out += '\\';
    out += letter;
    if (letter == '@' || letter == '#') out += "&#8203;";
  }
  return out;
}

std::string code(std::string_view text) {
  std::string fence = "`";
  while (text.find(fence) != std::string_view::npos) fence += '`';
  std::string inside;
  for (const char letter : printable(text)) inside += letter == '|' ? "\\|" : std::string(1, letter);
  return text.empty() ? "" : fmt::format("{0}{2}{1}{2}{0}", fence, inside, fence.size() > 1 ? " " : "");
}

std::string rows_of_steps(const Report& report, const Card& card, std::span<const std::size_t> indexes) {
  std::string out;
  for (const std::size_t index : indexes) {
    const Step step = told_step(card, index);
    out += fmt::format("| {}{} | {} | {} | {} |\n", index + 1, step.in_cycle ? ", for ever" : "",
                       code(report.label(step)), code(action_of(step)), step.at.known() ? code(step.at.str()) : "");
  }
  return out;
}

std::string reasons_of(const Card& card) {
  if (card.verdict != Verdict::Inconclusive) return fmt::format("\n{}\n", plain(card.message));
  std::string out;
  for (const Blocker& one : blockers_of(card)) {
    out += fmt::format("\n{}: {}\n", code(one.code), plain(one.message));
    if (one.at.known()) out += fmt::format("At {}.\n", code(one.at.str()));
    if (!one.spec_line.empty()) out += fmt::format("To paste: {}\n", code(one.spec_line));
  }
  return out;
}

std::string details(const Report& report, const Card& card) {
  std::string out = fmt::format("\n#### {} is {}\n{}", code(card.name), word(card.verdict), reasons_of(card));
  if (card.hint) out += fmt::format("\n{}\n", plain(tell_hint(card)));
  for (const std::string& gap : card.assumed) out += fmt::format("\nIn spite of: {}\n", plain(gap));
  if (!card.trace || card.trace->empty()) return out;
  const std::vector<std::size_t> kept = explaining_steps(card);
  out += kHeadOfSteps + rows_of_steps(report, card, kept);
  if (kept.size() < shown_steps(*card.trace).size())
    return fmt::format("{}\nThe artifact has all {} steps.\n", out, card.trace->size());
  return kept.size() == card.trace->size() ? out : fmt::format("{}\n{}\n", out, tell_minor_steps(*card.trace));
}

void add_mutants(const std::vector<Mutant>& mutants, std::vector<std::string>& parts) {
  parts.push_back(fmt::format("\n#### Mutants\n\n{}\n", tell_mutants(mutants)));
  if (!std::ranges::all_of(mutants, &Mutant::caught))
    parts.emplace_back("\n| Standing | Change | At |\n|---|---|---|\n");
  for (const Mutant& one : mutants) {
    if (!one.caught())
      parts.push_back(fmt::format("| {} | {} | {} |\n", standing_of(one), plain(one.change), code(one.at.str())));
  }
}

std::string details(const Scan::Finding& finding) {
  const Card& card = finding.card;
  std::string out =
      fmt::format("\n#### {}: {} in {}\n\nAt {}, with the id {}. {}\n", finding.confidence(), code(card.name),
                  code(finding.subject), code(card.at.str()), code(finding.id), plain(card.message));
  if (!finding.is_likely()) return fmt::format("{}\nOnly possible: {}\n", out, plain(finding.doubt));
  if (card.hint) out += fmt::format("\n{}\n", plain(tell_hint(card)));
  return out + kHeadOfSteps + rows_of_steps({.handlers = finding.handlers}, card, key_steps(card));
}

void add_known_findings(const Scan& scan, std::vector<std::string>& parts) {
  if (std::ranges::none_of(scan.findings, &Scan::Finding::known)) return;
  parts.emplace_back("\n#### Known findings\n\n| Confidence | Card | Subject | At |\n|---|---|---|---|\n");
  for (const Scan::Finding& one : scan.findings) {
    if (one.known) {
      parts.push_back(fmt::format("| {} | {} | {} | {} |\n", one.confidence(), code(one.card.name), code(one.subject),
                                  code(one.card.at.str())));
    }
  }
}

void add_subjects(const Scan& scan, std::vector<std::string>& parts) {
  if (scan.subjects.empty() && scan.skipped.empty()) return;
  parts.emplace_back("\n#### Subjects\n\n| Standing | Name | Details |\n|---|---|---|\n");
  for (const Scan::Skipped& unit : scan.skipped)
    parts.push_back(fmt::format("| skipped | {} | {} |\n", code(unit.path), plain(tell_skipped(unit))));
  for (const std::string_view standing : {"faulty", "not covered", "proved"}) {
    for (const Scan::Subject& one : scan.subjects) {
      if (standing_of(one) == standing)
        parts.push_back(fmt::format("| {} | {} | {} |\n", standing, code(one.name), plain(tell_subject(scan, one))));
    }
  }
}

std::string as_much_as_fits(const std::vector<std::string>& parts) {
  std::string out;
  for (const std::string& part : parts) {
    if (!out.empty() && out.size() + part.size() > kMaxBytes)
      return out + "\nThe rest does not fit a comment. The artifact has all.\n";
    out += part;
  }
  return out;
}

}  // namespace

std::string render_markdown(const Report& report, const std::vector<std::string>& failures) {
  std::vector<std::string> parts{
      fmt::format("### riffle: {} {}\n\n{}\n\n| Verdict | Card | Declared at |\n|---|---|---|\n", code(report.spec),
                  !failures.empty()           ? "fails the gate"
                  : gating_cards_hold(report) ? "passes the gate"
                                              : "is inconclusive",
                  plain(tell_exploration(report) + " " + tell_gate(report, failures)))};
  for (const Card& card : report.cards) {
    parts.push_back(fmt::format("| {1}{0}{1}{2} | {3} | {4} |\n", word(card.verdict),
                                card.verdict == Verdict::Holds ? "" : "**",
                                card.gates || card.verdict == Verdict::Holds ? "" : " (does not gate)", code(card.name),
                                code(card.declared_at.str())));
  }
  for (const Card& card : report.cards) {
    if (card.verdict != Verdict::Holds) parts.push_back(details(report, card));
  }
  if (report.mutants) add_mutants(*report.mutants, parts);
  if (!report.assumptions.empty() || !report.coverage.warnings.empty())
    parts.emplace_back("\n#### Assumptions and warnings\n\n");
  for (const std::string& assumption : grouped_assumptions(report.assumptions))
    parts.push_back(fmt::format("- Assumed: {}\n", plain(assumption)));
  for (const Coverage::Warning& warning : report.coverage.warnings)
    parts.push_back(fmt::format("- Warning: {}\n", plain(warning.message)));
  return as_much_as_fits(parts);
}

std::string render_markdown(const Scan& scan) {
  const std::vector<std::string> failures = scan.failures();
  std::vector<std::string> parts{fmt::format("### riffle: the scan {}\n\n{}\n",
                                             !failures.empty()      ? "fails the gate"
                                             : scan.is_all_proved() ? "passes the gate"
                                                                    : "has no new likely finding",
                                             plain(tell_scan(scan, failures)))};
  for (const Scan::Finding& finding : scan.findings) {
    if (!finding.known) parts.push_back(details(finding));
  }
  add_known_findings(scan, parts);
  add_subjects(scan, parts);
  return as_much_as_fits(parts);
}

}  // namespace riffle::verdicts
