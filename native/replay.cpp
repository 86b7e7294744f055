#include "native/replay.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "extractor/extract.hpp"
#include "native/compile/build.hpp"
#include "native/compile/link_flags.hpp"
#include "native/run/run.hpp"
#include "support/files.hpp"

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
    (step.primitive == Primitive::Choose ? demand.choices : demand.cells).insert(step.cell);
    if (step.primitive == Primitive::Fail && step.note.find("container") != std::string::npos)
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

}  // namespace

std::vector<Outcome> replay(const verdicts::Report& report, std::span<const verdicts::Card* const> cards,
                            extractor::Sources sources) {
  const std::vector<std::string> link_flags = take_link_flags(sources.flags);
  // Only for the spec's declarations, and for which files are the user's.
  const extractor::Extraction read = extractor::extract(sources);
  Demand demand{read.model.spec, report.objects};
  for (const spec::Cell& cell : demand.spec.cells) demand.cells.insert(cell.name);
  for (const auto& [path, digest] : read.inputs) demand.user_files.insert(path);

  std::vector<Outcome> outcomes(cards.size());
  std::map<std::size_t, Trace> traces;
  for (std::size_t index = 0; index < cards.size(); ++index) {
    try {
      const Trace trace(report, *cards[index], demand.spec);
      refuse_the_unreal(trace);
      add_demands(trace, demand);
      traces.emplace(index, trace);
    } catch (const CannotRun& obstacle) {
      outcomes[index] = obstacle.outcome();
    }
  }
  if (traces.empty()) return outcomes;

  const TemporaryFolder folder;
  const std::vector<std::string> changed = changed_files(report.inputs, read.inputs);
  try {
    const Program program = build(units_of(sources, read.units), link_flags, demand, folder.path());
    for (const auto& [index, trace] : traces) {
      outcomes[index] =
          program.uses_asio && has(trace, Primitive::Spawn)
              ? CannotRun("Asio runs its tasks, and riffle can only schedule threads. {}", kUseThreads).outcome()
              : run(program, trace, changed.empty());
      if (!changed.empty())
        outcomes[index].notes.push_back(
            fmt::format("Not compared: the steps' lines, since {} changed after the check.", fmt::join(changed, ", ")));
    }
  } catch (const CannotRun& obstacle) {
    for (const auto& [index, trace] : traces) outcomes[index] = obstacle.outcome();
  }
  return outcomes;
}

}  // namespace riffle::native
