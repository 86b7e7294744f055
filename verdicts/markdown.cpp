#include "verdicts/markdown.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "verdicts/story.hpp"
#include "verdicts/terminal.hpp"

namespace riffle::verdicts {
namespace {

constexpr std::size_t kMaxBytes = 60'000;
constexpr std::size_t kMaxStepsShown = 60;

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

std::string details(const Report& report, const Card& card) {
  std::string out =
      fmt::format("\n#### {} is {}\n\n{}{}\n", code(card.name), word(card.verdict),
                  card.verdict == Verdict::Inconclusive ? code(card.code) + ": " : "", plain(card.message));
  if (card.verdict == Verdict::Inconclusive && card.at.known()) out += fmt::format("At {}.\n", code(card.at.str()));
  if (card.hint) out += fmt::format("\n{}\n", plain(tell_hint(card)));
  for (const std::string& gap : card.assumed) out += fmt::format("\nIn spite of: {}\n", plain(gap));
  if (!card.trace || card.trace->empty()) return out;
  out += "\n| Step | Handler | Does | At |\n|---|---|---|---|\n";
  const std::vector<std::size_t> shown = shown_steps(*card.trace);
  const std::size_t skipped = shown.size() - std::min(shown.size(), kMaxStepsShown);
  if (skipped != 0) out += fmt::format("| 1 to {} | | are in the artifact | |\n", shown[skipped]);
  for (const std::size_t index : std::span(shown).subspan(skipped)) {
    const Step& step = (*card.trace)[index];
    out += fmt::format("| {}{} | {} | {} | {} |\n", index + 1, step.in_cycle ? ", for ever" : "",
                       code(report.label(step)), code(action_of(step)), step.at.known() ? code(step.at.str()) : "");
  }
  return shown.size() == card.trace->size() ? out : fmt::format("{}\n{}\n", out, tell_minor_steps(*card.trace));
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
  if (!report.assumptions.empty() || !report.coverage.warnings.empty())
    parts.emplace_back("\n#### Assumptions and warnings\n\n");
  for (const std::string& assumption : report.assumptions)
    parts.push_back(fmt::format("- Assumed: {}\n", plain(assumption)));
  for (const Coverage::Warning& warning : report.coverage.warnings)
    parts.push_back(fmt::format("- Warning: {}\n", plain(warning.message)));
  std::string out;
  for (const std::string& part : parts) {
    if (!out.empty() && out.size() + part.size() > kMaxBytes)
      return out + "\nThe rest does not fit a comment. The artifact has all.\n";
    out += part;
  }
  return out;
}

}  // namespace riffle::verdicts
