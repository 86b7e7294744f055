#include "verdicts/scan_text.hpp"

#include <fmt/color.h>
#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <array>

#include "verdicts/blockers.hpp"
#include "verdicts/internals.hpp"
#include "verdicts/key_steps.hpp"
#include "verdicts/story.hpp"
#include "verdicts/terminal.hpp"

namespace riffle::verdicts {
namespace {

/// Where the template arguments that start at `place` end; `place` itself if there are none.
std::size_t after_arguments(std::string_view text, std::size_t place) {
  if (!text.substr(place).starts_with('<')) return place;
  for (int depth = 0; place < text.size(); ++place) {
    depth += text[place] == '<' ? 1 : text[place] == '>' ? -1 : 0;
    if (depth == 0) return place + 1;
  }
  return place;
}

/// The subject's own members go by their short names.
std::string without_scope(std::string text, const std::string& subject) {
  for (std::size_t place = 0; (place = text.find(subject, place)) != std::string::npos;) {
    const char before = place == 0 ? ' ' : text[place - 1];
    const std::size_t end = after_arguments(text, place + subject.size());
    if (llvm::isAlnum(before) || before == '_' || before == ':' || text.compare(end, 2, "::") != 0) {
      ++place;
    } else {
      text.erase(place, end + 2 - place);
    }
  }
  return text;
}

std::string short_trace(const Scan::Finding& finding, const std::vector<std::size_t>& kept) {
  const Report report{.handlers = finding.handlers};
  std::vector<std::array<std::string, 3>> rows;
  std::array<std::size_t, 2> widths{};
  for (const std::size_t index : kept) {
    const Step step = told_step(finding.card, index);
    rows.push_back({printable(without_scope(report.label(step), finding.subject)),
                    step.at.known() ? printable(fmt::format("{}:{}", step.at.file, step.at.line)) : "",
                    printable(without_scope(action_of(step), finding.subject))});
    for (const std::size_t column : {0, 1}) widths[column] = std::max(widths[column], rows.back()[column].size());
  }
  std::string out;
  for (std::size_t row = 0; const auto& [actor, place, action] : rows)
    out += fmt::format("    {:>3}. {:<{}}  {:<{}}  {}\n", kept[row++] + 1, actor, widths[0], place, widths[1], action);
  return out;
}

std::string tell_gap(const Card& card) {
  const bool can_ignore = card.subject.kind == model::GapSubject::Kind::Function &&
                          card.message.find("riffle::ignore") != std::string::npos;
  const std::size_t others = blockers_of(card).size() - 1;
  return fmt::format(
      "{}: {}{}{}{}", card.name, card.at.known() ? card.at.str() + ": " : "", card.message,
      can_ignore ? fmt::format(" In --facts, that can be riffle::ignore(\"{}\").", card.subject.name) : "",
      others == 0 ? "" : fmt::format(" riffle explain lists {}.", counted(others, "more blocker")));
}

std::string tell_faults(const Scan& scan, const Scan::Subject& subject) {
  std::vector<std::string> violated;
  for (const Card& card : subject.report.cards) {
    if (card.verdict == Verdict::Violated) violated.push_back(card.name);
  }
  std::vector<std::string> counts;
  for (const std::string_view confidence : {"likely", "possible"}) {
    const auto count = std::ranges::count_if(scan.findings, [&](const Scan::Finding& one) {
      return one.subject == subject.name && one.confidence() == confidence;
    });
    if (count != 0) counts.push_back(fmt::format("{} {}", count, confidence));
  }
  const auto open = std::ranges::count(subject.report.cards, Verdict::Inconclusive, &Card::verdict);
  return fmt::format("violates {} ({}){}", fmt::join(violated, ", "),
                     counts.empty() ? "as found in another subject" : fmt::to_string(fmt::join(counts, ", ")),
                     open == 0 ? "" : "; " + counted(open, "inconclusive card"));
}

std::string tell_gate(const Scan& scan, const std::vector<std::string>& failures) {
  if (!failures.empty()) return fmt::format("The gate fails: {}.", fmt::join(failures, "; "));
  if (scan.is_all_proved()) return "The gate passes.";
  std::vector<std::string> unproved;
  if (const std::int64_t open = scan.inconclusive_cards(); open != 0)
    unproved.push_back(
        fmt::format("{} {} nothing", counted(open, "inconclusive card"), open == 1 ? "proves" : "prove"));
  if (const std::size_t units = scan.skipped.size(); units != 0)
    unproved.push_back(fmt::format("{} {} skipped", counted(units, "unit"), units == 1 ? "is" : "are"));
  return unproved.empty() ? "Nothing failed." : fmt::format("Nothing failed, but {}.", fmt::join(unproved, ", and "));
}

class Writer {
 public:
  Writer(const Scan& scan, bool colour) : scan_(scan), colour_(colour) {}

  std::string run() && {
    for (const Scan::Finding* finding : scan_.new_findings_first()) write_finding(*finding);
    end_block();
    for (const std::string_view standing : {"proved", "faulty", "not covered"}) {
      for (const Scan::Subject& subject : scan_.subjects) {
        if (standing_of(subject) == standing) write_line(standing, {subject.name, tell_subject(scan_, subject)});
      }
    }
    for (const Scan::Skipped& unit : scan_.skipped) write_line("skipped", {unit.path, tell_skipped(unit)});
    end_block();
    if (scan_.subjects.empty() && !scan_.shard) {
      out_ += wrapped(
          "No class or globals with data and a lock, an atomic or a thread were found, and no routes. Tests and "
          "vendored code "
          "count only with --all-code.",
          0, 2);
    }
    if (has_shortened_) out_ += wrapped(kTracesAreShortened, 0, 2);
    return out_ + wrapped(tell_scan(scan_, scan_.failures()), 0, 2);
  }

 private:
  void end_block() {
    if (!out_.empty() && !out_.ends_with("\n\n")) out_ += '\n';
  }

  void write_line(std::string_view word, std::initializer_list<std::string_view> fields) {
    using enum fmt::terminal_color;
    const std::string padded = fmt::format("{:<12}", word);
    const fmt::terminal_color tint = word == "proved" ? green : word == "likely" || word == "faulty" ? red : yellow;
    out_ += colour_ ? fmt::format(fg(tint) | fmt::emphasis::bold, "{}", padded) : padded;
    for (const std::string_view field : fields) out_ += "  " + printable(field);
    out_ += '\n';
  }

  void write_finding(const Scan::Finding& finding) {
    const Card& card = finding.card;
    write_line(finding.known ? "known" : finding.confidence(), {card.name, finding.subject, card.at.str(), finding.id});
    if (finding.known) return;
    if (const std::string line = sources_.at(card.at); !line.empty()) out_ += fmt::format("    | {}\n", line);
    out_ += wrapped(without_scope(card.message, finding.subject), 4, 4);
    if (!finding.is_likely()) {
      out_ += wrapped("Only possible: " + without_scope(finding.doubt, finding.subject), 4, 4);
    } else {
      const std::vector<std::size_t> kept = key_steps(card);
      has_shortened_ |= kept.size() < shown_steps(*card.trace).size();
      out_ += short_trace(finding, kept);
      if (card.hint) out_ += wrapped(without_scope(tell_hint(card), finding.subject), 4, 4);
    }
    out_ += '\n';
  }

  const Scan& scan_;
  bool colour_;
  bool has_shortened_ = false;
  SourceLines sources_;
  std::string out_;
};

}  // namespace

std::string render_scan(const Scan& scan, bool colour) { return Writer(scan, colour).run(); }

std::string tell_subject(const Scan& scan, const Scan::Subject& subject) {
  const std::vector<Card>& cards = subject.report.cards;
  if (std::ranges::count(cards, Verdict::Violated, &Card::verdict) != 0) return tell_faults(scan, subject);
  if (const auto open = std::ranges::find(cards, Verdict::Inconclusive, &Card::verdict); open != cards.end())
    return tell_gap(*open);
  const std::size_t assumed = subject.report.assumptions.size();
  return fmt::format("{} {}{}", subject.entries.size(), subject.entries.size() == 1 ? "entry" : "entries",
                     assumed == 0 ? "" : ", " + counted(assumed, "assumption"));
}

std::string_view tell_skipped(const Scan::Skipped& unit) {
  const std::string_view message = unit.message;
  const std::size_t error = message.find("error: ");
  const std::size_t start = error == std::string_view::npos ? 0 : message.rfind('\n', error) + 1;
  return message.substr(start, message.find('\n', start) - start);
}

std::string tell_scan(const Scan& scan, const std::vector<std::string>& failures) {
  const auto subjects = [&](std::string_view standing) {
    return std::ranges::count(scan.subjects, standing, standing_of);
  };
  const auto likely = std::ranges::count_if(scan.findings, &Scan::Finding::is_likely);
  const auto known = std::ranges::count_if(scan.findings, &Scan::Finding::known);
  const std::string findings =
      scan.findings.empty()
          ? "No findings"
          : fmt::format("{}: {} likely, {} possible{}", counted(scan.findings.size(), "finding"), likely,
                        std::ssize(scan.findings) - likely, known == 0 ? "" : fmt::format("; {} known", known));
  return fmt::format("{}{}: {} proved, {} faulty, {} not covered. {}. {}",
                     scan.shard ? fmt::format("Shard {} of {} has ", scan.shard->index, scan.shard->count) : "",
                     counted(scan.subjects.size(), "subject"), subjects("proved"), subjects("faulty"),
                     subjects("not covered"), findings, tell_gate(scan, failures));
}

}  // namespace riffle::verdicts
