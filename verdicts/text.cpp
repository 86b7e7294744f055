#include "verdicts/text.hpp"

#include <fmt/color.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "verdicts/story.hpp"
#include "verdicts/terminal.hpp"

namespace riffle::verdicts {
namespace {

constexpr std::size_t kMaxStepsShown = 200;

class Writer {
 public:
  Writer(const Report& report, bool colour) : report_(report), colour_(colour) {}

  std::string run(const std::vector<std::string>& failures) && {
    for (const Card& card : report_.cards) write_card(card);
    out_ += out_.ends_with("\n\n") ? "" : "\n";
    for (const std::string& assumption : report_.assumptions) paragraph("assumed: " + assumption, 0);
    for (const Coverage::Warning& warning : report_.coverage.warnings) paragraph("warning: " + warning.message, 0);
    if (report_.stats) write_stats(*report_.stats);
    paragraph(tell_exploration(report_), 0);
    paragraph(fmt::format("{}: {}. {}", report_.spec, report_.outcome(), tell_gate(report_, failures)), 0);
    return std::move(out_);
  }

  std::string early() && {
    paragraph("Found so far, while the search goes on:", 0);
    for (const Card& card : report_.cards) write_card(card);
    return std::move(out_);
  }

 private:
  void paragraph(std::string_view text, std::size_t indent) { out_ += wrapped(text, indent, indent == 0 ? 2 : indent); }

  std::string verdict_word(Verdict verdict) const {
    const std::string padded = fmt::format("{:<12}", word(verdict));
    const fmt::terminal_color colour = verdict == Verdict::Holds      ? fmt::terminal_color::green
                                       : verdict == Verdict::Violated ? fmt::terminal_color::red
                                                                      : fmt::terminal_color::yellow;
    return colour_ ? fmt::format(fg(colour) | fmt::emphasis::bold, "{}", padded) : padded;
  }

  void write_trace(const std::vector<Step>& steps) {
    std::size_t label_width = 0;
    for (const Step& step : steps) label_width = std::max(label_width, printable(report_.label(step)).size());
    bool cycling = false;
    const std::vector<std::size_t> shown = shown_steps(steps);
    for (std::size_t row = 0; row < shown.size(); ++row) {
      if (row == kMaxStepsShown / 2 && shown.size() > kMaxStepsShown) {
        out_ +=
            fmt::format("      ... {} more; --output has them all\n", counted(shown.size() - kMaxStepsShown, "step"));
        row = shown.size() - kMaxStepsShown / 2;
      }
      const std::size_t index = shown[row];
      const Step& step = steps[index];
      if (step.in_cycle && !std::exchange(cycling, true)) out_ += "      -- from here on, for ever --\n";
      out_ += fmt::format("    {:>3}. {:<{}}  {:<4} {}\n", index + 1, printable(report_.label(step)), label_width,
                          step.op == 0 ? "" : fmt::format("#{}", step.op), printable(action_of(step)));
      if (step.at.known()) out_ += fmt::format("           {}  {}\n", printable(step.at.str()), sources_.at(step.at));
    }
  }

  void write_card(const Card& card) {
    const bool brief = card.verdict == Verdict::Holds && !card.declared;
    out_ += fmt::format("{}  {}  {}{}\n", verdict_word(card.verdict), printable(card.name),
                        printable(card.declared_at.str()),
                        card.gates || card.verdict == Verdict::Holds ? "" : "  (does not gate)");
    if (brief) return;
    if (card.verdict != Verdict::Inconclusive) {
      paragraph(card.message, 4);
    } else if (const auto [earlier, first] = reasons_.try_emplace(card.at.str() + card.message, card.name); !first) {
      paragraph(fmt::format("{}: as for {}.", card.code, earlier->second), 4);
      return;
    } else {
      paragraph(card.code + ": " + card.message, 4);
      if (card.at.known()) out_ += fmt::format("      {}  {}\n", printable(card.at.str()), sources_.at(card.at));
    }
    if (card.trace) write_trace(*card.trace);
    if (card.trace && std::ranges::any_of(*card.trace, &Step::minor)) paragraph(tell_minor_steps(*card.trace), 4);
    for (const std::string& gap : card.assumed) paragraph("in spite of: " + gap, 4);
    if (card.hint) paragraph(tell_hint(card), 4);
    if (card.trace) out_ += '\n';
  }

  void write_stats(const Stats& stats) {
    const auto row = [&](const Counts& counts, std::string_view what) {
      out_ += fmt::format("{:>12} {:>12} {:>12}  {}\n", counts.enabled, counts.ran, counts.successors, printable(what));
    };
    out_ += fmt::format("{:>12} {:>12} {:>12}{}\n", "enabled", "ran", "successors",
                        report_.coverage.lower_bounds ? "  (lower bounds: the search was cut short)" : "");
    for (const Coverage::Handler& handler : report_.coverage.handlers) {
      row(handler.counts, handler.name);
      for (const Coverage::Operation& operation : handler.operations)
        row(operation.counts, fmt::format("  #{} {}{}", operation.op, operation.action,
                                          operation.at.known() ? " at " + operation.at.str() : ""));
    }
    for (const Stats::Automaton& automaton : stats.automata) {
      paragraph(fmt::format("{} has an automaton of {} and a product of {}.", automaton.property,
                            counted(automaton.states, "state"), counted(automaton.product_states, "state")),
                0);
    }
    paragraph(
        fmt::format("Extraction took {:.3f} s and the search {:.3f} s.", stats.extract_seconds, stats.search_seconds),
        0);
  }

  const Report& report_;
  bool colour_;
  SourceLines sources_;
  std::map<std::string, std::string> reasons_;  // and the first card that gave each
  std::string out_;
};

}  // namespace

std::string render_cards(const Report& report, const std::vector<std::string>& failures, bool colour) {
  return Writer(report, colour).run(failures);
}

std::string render_early_cards(const Report& report, bool colour) { return Writer(report, colour).early(); }

}  // namespace riffle::verdicts
