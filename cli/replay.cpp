#include "interleave/replay.hpp"

#include <fmt/format.h>
#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <filesystem>
#include <functional>

#include "cli/commands.hpp"
#include "cli/output_file.hpp"
#include "cli/saved.hpp"
#include "cli/saved_scan.hpp"
#include "extractor/catalog.hpp"
#include "extractor/extract.hpp"
#include "interleave/search/budget.hpp"
#include "native/replay.hpp"
#include "support/digest.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "verdicts/artifact.hpp"
#include "verdicts/artifact_reader.hpp"
#include "verdicts/judge.hpp"
#include "verdicts/story.hpp"
#include "verdicts/terminal.hpp"

namespace riffle::cli {
namespace {

using verdicts::Card;
using verdicts::Report;

/// The traces of one spec.
struct Traces {
  const Report& report;
  std::vector<const Card*> cards;
  std::vector<std::string> titles;  // what the output calls each
  extractor::Sources sources;
};

using Follow = std::function<void(const Traces&)>;

/// Where an artifact does not say how it was made, its inputs tell all but the flags.
verdicts::Command command_of(const Report& report) {
  if (report.command) return *report.command;
  verdicts::Command command{.spec = report.card("deadlock-free")->declared_at.file};
  for (const auto& [path, digest] : report.inputs) {
    const std::string extension = std::filesystem::path(path).extension();
    if (extension.starts_with(".c") || extension == ".C") command.sources.push_back(path);
  }
  return command;
}

extractor::Sources sources_for(const Report& report, extractor::Sources given) {
  verdicts::Command command = command_of(report);
  for (const std::string& macro : command.withheld) {
    if (std::ranges::none_of(given.flags,
                             [&](const std::string& flag) { return flag.find(macro + "=") != std::string::npos; }))
      throw InputError("the artifact does not keep the value of the macro {0}. Give it again: -- -D{0}=VALUE", macro);
  }
  given.spec = command.spec;
  given.spec_name = report.spec;
  if (given.files.empty()) given.files = command.sources;
  if (!given.build_directory && !command.build_directory.empty()) given.build_directory = command.build_directory;
  given.flags.insert(given.flags.begin(), command.flags.begin(), command.flags.end());
  return given;
}

/// The one that the card's trace was a run of, as the sources are now.
model::Model model_for(const Card& card, const extractor::Extraction& extraction) {
  if (const model::Scope scope = verdicts::scope_of(card); scope != model::Scope::Declared)
    return extraction.other_model(scope, card.raised);
  return card.raised.any() ? extraction.with_counts(card.raised).model : extraction.model;
}

/// Why it does not reproduce, or nothing if it does.
std::optional<std::string> divergence(const Report& report, const Card& card, const model::Model& model) {
  const std::optional<Concern> concern = verdicts::concern_of(model.spec, card.name);
  if (!concern) return "the spec no longer has this card.";
  std::vector<Step> steps = *card.trace;
  for (Step& step : steps) {
    const std::string& name = report.handlers[step.handler];
    const auto& all = model.spec.handlers;
    step.handler = static_cast<int>(std::ranges::find(all, name, &spec::Handler::name) - all.begin());
    if (step.handler == std::ssize(all)) return fmt::format("the spec no longer has the handler {}.", name);
  }
  const Replayed replayed = riffle::replay(model, *concern, steps);
  if (replayed.reproduces) return std::nullopt;
  if (replayed.diverges_at == steps.size())
    return "all of its steps can still happen, but they no longer lead to that.";
  const Step& step = (*card.trace)[replayed.diverges_at];
  std::vector<std::string> instead;
  for (const Step& other : replayed.instead)
    instead.push_back(verdicts::action_of(other) + (other.at.known() ? " at " + other.at.str() : ""));
  return fmt::format(
      "it diverges at step {}, where {} did: {}{}. {}", replayed.diverges_at + 1, report.label(step),
      verdicts::action_of(step), step.at.known() ? " at " + step.at.str() : "",
      instead.empty() ? "It no longer gets there." : fmt::format("Now it does: {}.", fmt::join(instead, ", or ")));
}

void require_intact(const std::string& artifact, const Report& report, const Card& card, const std::string& title) {
  if (!card.trace) throw InputError("{}: {} has no trace", artifact, title);
  if ((report.command || !card.seal.empty()) && card.seal != verdicts::seal_of(card, report))
    throw InputError("{}: the trace of {} has been changed since riffle wrote it", artifact, title);
}

void follow_all(const std::string& artifact, const Report& report, const std::optional<std::string>& name,
                const extractor::Sources& given, const Follow& follow) {
  const std::vector<const Card*> cards = cards_to_tell(report, name);
  if (cards.empty()) throw InputError("{}: no card is violated with a trace", artifact);
  std::vector<std::string> titles;
  for (const Card* card : cards) require_intact(artifact, report, *card, titles.emplace_back(card->name));
  follow({report, cards, titles, sources_for(report, given)});
}

// A subject's spec is in the artifact alone, and needs a file.
void follow_all(const std::string& artifact, const verdicts::Scan& scan, const std::optional<std::string>& name,
                extractor::Sources given, const Follow& follow) {
  const std::vector<Chosen> all = choose_findings(scan, name);
  if (all.empty()) throw InputError("{}: has no finding to replay", artifact);
  given.exits_soon = given.exits_soon && all.size() == 1;
  const TemporaryFolder folder;
  const std::string file = folder.path() / "spec.cpp";
  for (const Chosen& chosen : all) {
    const std::string& subject = chosen.subject->name;
    const std::string text = spec_in(folder.path(), scan, *chosen.subject);
    write_file(file, {text});
    Report report = report_of(scan, chosen);
    report.command->spec = file;
    report.inputs[extractor::display_path(file)] = digest_of(text);
    const std::vector<const Card*> cards = cards_to_tell(report, std::nullopt);
    if (cards.empty()) throw InputError("{}: {} has no finding to replay", artifact, subject);
    std::vector<std::string> titles;
    for (std::size_t index = 0; const Card* card : cards) {
      const std::string id = chosen.findings.empty() ? "" : fmt::format(" ({})", chosen.findings[index++]->id);
      require_intact(artifact, report, *card, titles.emplace_back(fmt::format("{} of {}{}", card->name, subject, id)));
    }
    follow({report, cards, titles, sources_for(report, given)});
  }
}

void follow_saved(const std::string& artifact, const std::optional<std::string>& name, const extractor::Sources& given,
                  const Follow& follow) {
  std::visit([&](const auto& saved) { follow_all(artifact, saved, name, given, follow); },
             verdicts::read_any_artifact(artifact));
}

/// The last lines of what a program printed, indented.
std::string quoted_output(llvm::StringRef output) {
  constexpr std::size_t kMaxLines = 12;
  llvm::SmallVector<llvm::StringRef> lines;
  output.split(lines, '\n', -1, false);
  std::string text;
  for (const llvm::StringRef line : llvm::ArrayRef(lines).take_back(kMaxLines))
    text += "  | " + verdicts::printable(line) + "\n";
  return text;
}

std::string tell(const std::string& title, const native::Outcome& outcome) {
  using Kind = native::Outcome::Kind;
  const char* verdict = outcome.kind == Kind::Confirmed  ? "is confirmed"
                        : outcome.kind == Kind::Unseen   ? "is not confirmed"
                        : outcome.kind == Kind::Mismatch ? "has a mismatch"
                                                         : "cannot be run";
  std::string text = verdicts::wrapped(fmt::format("{} {}: {}", title, verdict, outcome.message), 0, 2);
  for (const std::string& note : outcome.notes) text += verdicts::wrapped(note, 2, 4);
  return text + quoted_output(outcome.output);
}

/// Prints the answer too.
bool reproduces(const std::string& artifact, const Traces& traces, std::size_t index,
                const extractor::Extraction& extraction) {
  const Card& card = *traces.cards[index];
  const std::string& title = traces.titles[index];
  try {
    const std::optional<std::string> why_not = divergence(traces.report, card, model_for(card, extraction));
    print(verdicts::wrapped(
        why_not ? fmt::format("{} does not reproduce: {} Other interleavings are for riffle check to judge.", title,
                              *why_not)
                : fmt::format("{} still reproduces, in {}.", title, verdicts::counted(card.trace->size(), "step")),
        0, 2));
    return !why_not;
  } catch (const search::OutOfBudget&) {
    throw InputError("{}: there are too many ways to follow the trace of {}. Run riffle check.", artifact, title);
  }
}

}  // namespace

int replay_natively(const std::string& artifact, const std::optional<std::string>& name,
                    const extractor::Sources& given) {
  using Kind = native::Outcome::Kind;
  std::vector<Kind> kinds;
  follow_saved(artifact, name, given, [&](const Traces& traces) {
    for (std::size_t index = 0;
         const native::Outcome& outcome : native::replay(traces.report, traces.cards, traces.sources)) {
      print(tell(traces.titles[index++], outcome));
      kinds.push_back(outcome.kind);
    }
  });
  const Kind worst = std::ranges::max(kinds);
  return worst == Kind::Confirmed ? kPassed : worst == Kind::Mismatch ? kGateFailed : kNotChecked;
}

int replay(const std::string& artifact, const std::optional<std::string>& name, const extractor::Sources& given) {
  bool any = false;
  follow_saved(artifact, name, given, [&](const Traces& traces) {
    const extractor::Extraction extraction = extractor::extract(traces.sources);
    for (std::size_t index = 0; index < traces.cards.size(); ++index)
      any |= reproduces(artifact, traces, index, extraction);
  });
  return any ? kPassed : kGateFailed;
}

}  // namespace riffle::cli
