#include "verdicts/text.hpp"

#include <fmt/color.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "verdicts/assumptions.hpp"
#include "verdicts/blockers.hpp"
#include "verdicts/internals.hpp"
#include "verdicts/key_steps.hpp"
#include "verdicts/mutants.hpp"
#include "verdicts/story.hpp"
#include "verdicts/terminal.hpp"

namespace riffle::verdicts {
namespace {

class Writer {
 public:
  Writer(const Report& report, bool colour) : report_(report), colour_(colour) {}

  std::string run(const std::vector<std::string>& failures) && {
    for (const Card& card : report_.cards) write_card(card);
    out_ += out_.ends_with("\n\n") ? "" : "\n";
    if (has_shortened_) paragraph(kTracesAreShortened, 0);
    for (const std::string& assumption : grouped_assumptions(report_.assumptions))
      paragraph("assumed: " + assumption, 0);
    for (const Coverage::Warning& warning : report_.coverage.warnings) paragraph("warning: " + warning.message, 0);
    if (report_.stats) write_stats(*report_.stats);
    paragraph(tell_exploration(report_), 0);
    if (report_.mutants) write_mutants(*report_.mutants);
    paragraph(fmt::format("{}: {}. {}", report_.spec, tell_outcome(report_), tell_gate(report_, failures)), 0);
    return std::move(out_);
  }

  std::string early() && {
    paragraph("Found so far. The traces follow when the search ends, or on Ctrl-C:", 0);
    for (const Card& card : report_.cards) {
      write_heading(card);
      paragraph(card.message, 4);
    }
    return std::move(out_);
  }

 private:
  void paragraph(std::string_view text, std::size_t indent) { out_ += wrapped(text, indent, indent == 0 ? 2 : indent); }

  std::string tinted(std::string_view word, Verdict like) const {
    const std::string padded = fmt::format("{:<12}", word);
    const fmt::terminal_color colour = like == Verdict::Holds      ? fmt::terminal_color::green
                                       : like == Verdict::Violated ? fmt::terminal_color::red
                                                                   : fmt::terminal_color::yellow;
    return colour_ ? fmt::format(fg(colour) | fmt::emphasis::bold, "{}", padded) : padded;
  }

  std::string source_line(const Location& at, std::size_t indent) {
    return at.known() ? fmt::format("{:{}}{}  {}\n", "", indent, printable(at.str()), sources_.at(at)) : "";
  }

  /// The card under which the text has been written, if it has. Otherwise it is now this card's.
  std::optional<std::string> told_for(const std::string& text, const Card& card) {
    const auto [earlier, first] = told_.try_emplace(text, card.name);
    return first ? std::nullopt : std::optional(earlier->second);
  }

  std::string trace_of(const Card& card) {
    const std::vector<Step>& steps = *card.trace;
    const std::vector<std::size_t> kept = explaining_steps(card);
    const bool folds = kept.size() < shown_steps(steps).size();
    has_shortened_ |= folds;
    std::size_t label_width = 0;
    for (const std::size_t index : kept)
      label_width = std::max(label_width, printable(report_.label(steps[index])).size());
    std::string out;
    bool cycling = false;
    std::size_t next = 0;
    const auto fold_up_to = [&](std::size_t end) {
      if (folds && end > next) out += fmt::format("         ... {}\n", counted(end - next, "step"));
      next = end + 1;
    };
    for (const std::size_t index : kept) {
      const Step step = told_step(card, index);
      fold_up_to(index);
      if (step.in_cycle && !std::exchange(cycling, true)) out += "      -- from here on, for ever --\n";
      out += fmt::format("    {:>3}. {:<{}}  {:<4} {}\n", index + 1, printable(report_.label(step)), label_width,
                         step.op == 0 ? "" : fmt::format("#{}", step.op), printable(action_of(step)));
      out += source_line(step.at, 11);
    }
    fold_up_to(steps.size());
    return folds ? out : out + wrapped(tell_minor_steps(steps), 4, 4);
  }

  void write_blockers(const Card& card) {
    std::set<std::pair<std::string, std::string>> repeated;
    for (const Blocker& one : blockers_of(card)) {
      if (const auto earlier = told_for(one.at.str() + one.message, card)) {
        repeated.emplace(one.code, *earlier);
        continue;
      }
      // Many share their way out, which follows the first sentence.
      const std::size_t end = std::min(one.message.find(". "), one.message.size());
      const bool is_brief = !one.spec_line.empty() && told_for(one.message.substr(end), card);
      paragraph(one.code + ": " + one.message.substr(0, is_brief ? end + 1 : std::string::npos), 4);
      out_ += source_line(one.at, 6);
      if (!one.spec_line.empty()) out_ += fmt::format("      {}\n", printable(tell_spec_line(one)));
    }
    for (const auto& [code, other] : repeated) paragraph(fmt::format("{}: as for {}.", code, other), 4);
  }

  void write_heading(const Card& card) {
    out_ += fmt::format("{}  {}  {}{}\n", tinted(word(card.verdict), card.verdict), printable(card.name),
                        printable(card.declared_at.str()),
                        card.gates || card.verdict == Verdict::Holds ? "" : "  (does not gate)");
  }

  void write_card(const Card& card) {
    write_heading(card);
    if (card.verdict == Verdict::Holds && !card.declared) return;
    card.verdict == Verdict::Inconclusive ? write_blockers(card) : paragraph(card.message, 4);
    if (const std::string trace = card.trace ? trace_of(card) : ""; !trace.empty()) {
      const auto earlier = told_for(trace, card);
      out_ += earlier ? wrapped(fmt::format("The trace is that of {}.", *earlier), 4, 4) : trace;
    }
    std::set<std::string> with_same_gaps;
    for (const std::string& gap : card.assumed) {
      const auto earlier = told_for(gap, card);
      if (earlier) with_same_gaps.insert(*earlier);
      if (!earlier) paragraph("in spite of: " + gap, 4);
    }
    with_same_gaps.erase(card.name);
    for (const std::string& other : with_same_gaps) paragraph(fmt::format("in spite of: as for {}.", other), 4);
    if (card.hint) paragraph(tell_hint(card), 4);
    if (card.trace) out_ += '\n';
  }

  void write_mutants(const std::vector<Mutant>& mutants) {
    out_ += '\n';
    for (const Mutant& one : mutants) {
      if (one.caught()) continue;
      out_ += fmt::format("{}  {}\n", tinted(standing_of(one), Verdict::Inconclusive), printable(one.change));
      out_ += source_line(one.at, 6);
    }
    paragraph(tell_mutants(mutants), 0);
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
  std::map<std::string, std::string> told_;
  bool has_shortened_ = false;
  std::string out_;
};

}  // namespace

std::string render_cards(const Report& report, const std::vector<std::string>& failures, bool colour) {
  return Writer(report, colour).run(failures);
}

std::string render_early_cards(const Report& report, bool colour) { return Writer(report, colour).early(); }

}  // namespace riffle::verdicts
