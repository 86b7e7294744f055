#include "native/replay.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "extractor/extract.hpp"
#include "native/compile/build.hpp"
#include "native/compile/link_flags.hpp"
#include "native/run/run.hpp"
#include "native/run/sanitized_run.hpp"
#include "support/files.hpp"

#include "verdicts/judge.hpp"

namespace riffle::native {
namespace {

using Inputs = std::map<std::string, std::string>;

constexpr const char* kUseThreads =
    "Write a driver in the spec file that does the same with std::thread, and check again.";

bool has(const Trace& trace, Primitive primitive) {
  return std::ranges::count(trace.steps(), primitive, &Step::primitive) != 0;
}

/// For what exists only in the model.
void refuse_the_unreal(const Trace& trace) {
  const spec::Declarations& spec = trace.spec();
  if (trace.steps().empty()) throw CannotRun("its trace has no step.");
  if (const auto lag = std::ranges::find_if(trace.steps(), &Step::lags); lag != trace.steps().end())
    throw CannotRun(
        "at {}, a thread misses the latest write to {}. The memory orders allow that, but no schedule can force it. "
        "Replay it without --run.",
        lag->at.str(), lag->cell);
  for (const spec::Cell& cell : spec.cells) {
    const auto is_its = [&](const Step& step) { return step.cell.substr(0, step.cell.find('[')) == cell.name; };
    if (cell.kind == spec::Cell::Kind::Store && std::ranges::any_of(trace.steps(), is_its))
      throw CannotRun(
          "{} is a store outside the process. Define its functions in the spec file over a global, make that the cell, "
          "and check again.",
          cell.name);
  }
  if (has(trace, Primitive::Suspend))
    throw CannotRun("its tasks take turns on a strand, and riffle can only schedule threads. {}", kUseThreads);
  const auto spawner = std::ranges::find(spec.directives, spec::Directive::Kind::Spawns, &spec::Directive::kind);
  if (spawner != spec.directives.end() && has(trace, Primitive::Spawn))
    throw CannotRun("{} runs its tasks, and riffle can only schedule threads. {}", spawner->name, kUseThreads);
}

void add_with_predecessors(const spec::Handler& handler, Demand& demand) {
  if (!demand.handlers.insert(handler.name()).second) return;
  for (const int earlier : handler.after) add_with_predecessors(demand.spec.handlers[earlier], demand);
}

void add_demands(const Trace& trace, Demand& demand) {
  for (const Step& step : trace.steps()) {
    add_with_predecessors(trace.handler(step), demand);
    // Set-up constructs what the handlers need, also those that the trace never gets to.
    if (Trace::is_set_up(trace.handler(step))) {
      for (const spec::Handler& handler : demand.spec.handlers) add_with_predecessors(handler, demand);
    }
    (step.primitive == Primitive::Choose ? demand.choices : demand.cells).insert(step.cell);
    // The library's check of an index would end the run before a sanitizer sees the access.
    if (step.primitive == Primitive::Fail &&
        says(step, demand.sanitizer == Sanitizer::None ? "container" : "empty container"))
      demand.checks_containers = true;
  }
}

/// Of a build's units, those that the check used.
std::vector<extractor::Command> units_of(const extractor::Sources& sources, const std::vector<std::string>& used) {
  std::vector<extractor::Command> units = extractor::Commands(sources).all();
  std::erase_if(units, [&](const extractor::Command& unit) { return std::ranges::count(used, unit.file) == 0; });
  return units;
}

std::vector<std::string> changed_files(const Inputs& then, const Inputs& now) {
  std::vector<std::string> changed;
  for (const auto& [path, digest] : now) {
    if (!then.contains(path) || then.at(path) != digest) changed.push_back(path);
  }
  return changed;
}

// A destructor has an instance for each object, so even the spec depends on the counts.
extractor::Extraction extract_as_checked(const verdicts::Report& report, const extractor::Sources& sources) {
  extractor::Extraction first = extractor::extract(sources);
  return report.raised.any() ? first.with_counts(report.raised) : std::move(first);
}

/// Builds the program for each sanitizer that the cards need, and runs their traces.
class Replay {
 public:
  Replay(const verdicts::Report& report, extractor::Sources& sources)
      : report_(report),
        link_flags_(take_link_flags(sources.flags)),
        read_(extract_as_checked(report, sources)),
        units_(units_of(sources, read_.units)),
        changed_(changed_files(report.inputs, read_.inputs)) {}

  /// Fills in the outcomes of the cards that are for that sanitizer.
  void run_under(Sanitizer sanitizer, std::span<const verdicts::Card* const> cards, std::span<Outcome> outcomes) {
    const auto is_its = [&](const verdicts::Card* card) { return sanitizer_for(*card) == sanitizer; };
    if (std::ranges::none_of(cards, is_its)) return;
    Demand demand{spec_for(sanitizer), report_.objects, sanitizer};
    for (const spec::Cell& cell : demand.spec.cells) demand.cells.insert(cell.name);
    for (const auto& [path, digest] : read_.inputs) demand.user_files.insert(path);

    std::map<std::size_t, Trace> traces;
    for (std::size_t index = 0; index < cards.size(); ++index) {
      if (!is_its(cards[index])) continue;
      try {
        if (verdicts::scope_of(*cards[index]) == model::Scope::Outcomes)
          throw CannotRun("one run cannot show that no serial run has its outcome. Replay it without --run.");
        const Trace trace(report_, *cards[index], demand.spec);
        refuse_the_unreal(trace);
        add_demands(trace, demand);
        for (const auto& [name, count] : cards[index]->raised.objects)
          demand.objects[name] = std::max(demand.objects[name], count);
        traces.emplace(index, trace);
      } catch (const CannotRun& obstacle) {
        outcomes[index] = obstacle.outcome();
      }
    }
    if (traces.empty()) return;

    const TemporaryFolder folder;
    try {
      const Program program = build(units_, link_flags_, demand, folder.path());
      for (const auto& [index, trace] : traces) outcomes[index] = outcome_of(program, trace);
    } catch (const CannotRun& obstacle) {
      for (const auto& [index, trace] : traces) outcomes[index] = obstacle.outcome();
    }
  }

 private:
  // Set-up may be a handler of one model and not of the other.
  const spec::Declarations& spec_for(Sanitizer sanitizer) {
    if (sanitizer == Sanitizer::None) return read_.model.spec;
    if (!memory_spec_) memory_spec_ = read_.other_model(model::Scope::Memory, report_.raised).spec;
    return *memory_spec_;
  }

  Outcome outcome_of(const Program& program, const Trace& trace) const {
    if (program.uses_asio && has(trace, Primitive::Spawn))
      return CannotRun("Asio runs its tasks, and riffle can only schedule threads. {}", kUseThreads).outcome();
    Outcome outcome = program.sanitizer == Sanitizer::None ? run(program, trace, changed_.empty())
                                                           : run_sanitized(program, trace, changed_.empty());
    if (!changed_.empty())
      outcome.notes.push_back(
          fmt::format("Not compared: the steps' lines, since {} changed after the check.", fmt::join(changed_, ", ")));
    return outcome;
  }

  const verdicts::Report& report_;
  std::vector<std::string> link_flags_;
  extractor::Extraction read_;  // only for the spec's declarations, and for which files are the user's
  std::optional<spec::Declarations> memory_spec_;
  std::vector<extractor::Command> units_;
  std::vector<std::string> changed_;
};

}  // namespace

std::vector<Outcome> replay(const verdicts::Report& report, std::span<const verdicts::Card* const> cards,
                            extractor::Sources sources) {
  Replay replay(report, sources);
  std::vector<Outcome> outcomes(cards.size());
  for (const Sanitizer sanitizer : {Sanitizer::None, Sanitizer::Address, Sanitizer::Thread})
    replay.run_under(sanitizer, cards, outcomes);
  return outcomes;
}

}  // namespace riffle::native
