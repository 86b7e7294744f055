#include "interleave/replay.hpp"

#include <fmt/format.h>
#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <filesystem>

#include "cli/commands.hpp"
#include "cli/output_file.hpp"
#include "cli/saved.hpp"
#include "extractor/extract.hpp"
#include "interleave/search/budget.hpp"
#include "native/replay.hpp"
#include "support/error.hpp"
#include "verdicts/artifact.hpp"
#include "verdicts/artifact_reader.hpp"
#include "verdicts/judge.hpp"
#include "verdicts/story.hpp"
#include "verdicts/terminal.hpp"

namespace riffle::cli {
namespace {

using verdicts::Card;
using verdicts::Report;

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

std::vector<const Card*> cards_to_replay(const std::string& artifact, const Report& report,
                                         const std::optional<std::string>& name) {
  const std::vector<const Card*> cards = cards_to_tell(report, name);
  if (cards.empty()) throw InputError("{}: no card is violated with a trace", artifact);
  for (const Card* card : cards) {
    if (!card->trace) throw InputError("{}: {} has no trace", artifact, card->name);
    if ((report.command || !card->seal.empty()) && card->seal != verdicts::seal_of(*card, report))
      throw InputError("{}: the trace of {} has been changed since riffle wrote it", artifact, card->name);
  }
  return cards;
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

std::string tell(const Card& card, const native::Outcome& outcome) {
  using Kind = native::Outcome::Kind;
  const char* verdict = outcome.kind == Kind::Confirmed  ? "is confirmed"
                        : outcome.kind == Kind::Unseen   ? "is not confirmed"
                        : outcome.kind == Kind::Mismatch ? "has a mismatch"
                                                         : "cannot be run";
  std::string text = verdicts::wrapped(fmt::format("{} {}: {}", card.name, verdict, outcome.message), 0, 2);
  for (const std::string& note : outcome.notes) text += verdicts::wrapped(note, 2, 4);
  return text + quoted_output(outcome.output);
}

}  // namespace

int replay_natively(const std::string& artifact, const std::optional<std::string>& name,
                    const extractor::Sources& given) {
  using Kind = native::Outcome::Kind;
  const Report report = verdicts::read_artifact(artifact);
  const std::vector<const Card*> cards = cards_to_replay(artifact, report, name);
  const std::vector<native::Outcome> outcomes = native::replay(report, cards, sources_for(report, given));
  for (std::size_t index = 0; index < cards.size(); ++index) print(tell(*cards[index], outcomes[index]));
  const Kind worst = std::ranges::max_element(outcomes, {}, &native::Outcome::kind)->kind;
  return worst == Kind::Confirmed ? kPassed : worst == Kind::Mismatch ? kGateFailed : kNotChecked;
}

int replay(const std::string& artifact, const std::optional<std::string>& name, const extractor::Sources& given) {
  const Report report = verdicts::read_artifact(artifact);
  const std::vector<const Card*> cards = cards_to_replay(artifact, report, name);
  const extractor::Extraction extraction = extractor::extract(sources_for(report, given));
  bool reproduces = false;
  for (const Card* card : cards) {
    try {
      const std::optional<std::string> why_not = divergence(report, *card, model_for(*card, extraction));
      reproduces = reproduces || !why_not;
      print(verdicts::wrapped(
          why_not
              ? fmt::format("{} does not reproduce: {} Other interleavings are for riffle check to judge.", card->name,
                            *why_not)
              : fmt::format("{} still reproduces, in {}.", card->name, verdicts::counted(card->trace->size(), "step")),
          0, 2));
    } catch (const search::OutOfBudget&) {
      throw InputError("{}: there are too many ways to follow the trace of {}. Run riffle check.", artifact,
                       card->name);
    }
  }
  return reproduces ? kPassed : kGateFailed;
}

}  // namespace riffle::cli
