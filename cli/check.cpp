#include <unistd.h>

#include <chrono>
#include <cstdlib>

#include "cli/commands.hpp"
#include "cli/output_file.hpp"
#include "cli/progress.hpp"
#include "cli/saved.hpp"
#include "extractor/catalog.hpp"
#include "extractor/extract.hpp"
#include "interleave/explore.hpp"
#include "support/error.hpp"
#include "support/interrupt.hpp"
#include "verdicts/artifact.hpp"
#include "verdicts/judge.hpp"
#include "verdicts/markdown.hpp"
#include "verdicts/sarif.hpp"
#include "verdicts/text.hpp"

namespace riffle::cli {
namespace {

using Clock = search::Budget::Clock;
using Seconds = std::chrono::duration<double>;

// The search's first tables.
constexpr std::uint64_t kBytesToStart = 4 << 20;

void require_memory_to_start(const verdicts::Limits& limits) {
  if (!limits.max_memory || search::Budget{.max_bytes = *limits.max_memory}.allows(kBytesToStart)) return;
  throw InputError("--max-memory: {} bytes are used up before the search can start. Give more, such as 1G.",
                   *limits.max_memory);
}

std::optional<OutputFile> output_for(const char* option, const std::optional<std::string>& path) {
  return path ? std::optional(OutputFile(option, *path)) : std::nullopt;
}

SearchOptions search_options(const CheckOptions& options, unsigned jobs, Clock::time_point start) {
  SearchOptions search{options.backend == "graph" ? Backend::Graph : Backend::Enumerate, options.limits.max_ops, {}};
  search.budget.max_states = options.limits.max_states.value_or(search.budget.max_states);
  search.budget.max_bytes = options.limits.max_memory.value_or(default_memory());
  search.budget.deadline = start + std::chrono::duration_cast<Clock::duration>(Seconds(options.limits.timeout_seconds));
  search.budget.interrupted = &DeferredInterrupt::arrived();
  search.graph = {.jobs = jobs, .reduces = !options.no_reduction};
  search.exits_soon = true;
  return search;
}

}  // namespace

std::uint64_t default_memory() {
  return static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE) / 2;
}

int check(const extractor::Sources& sources, const CheckOptions& options) {
  const std::optional<OutputFile> artifact = output_for("--output", options.output);
  const std::optional<OutputFile> sarif = output_for("--sarif", options.sarif);
  if (artifact && sarif && artifact->collides_with(*sarif))
    throw InputError("--output and --sarif cannot both be {}", *options.output);
  const bool prints_cards = !(artifact && artifact->is_standard_output()) && !(sarif && sarif->is_standard_output());
  require_memory_to_start(options.limits);
  const Clock::time_point start = Clock::now();
  extractor::Extraction extraction = extractor::extract(sources);
  extractor::Footprint& footprint = extraction.footprint;
  for (const auto& [path, digest] : options.response_files) {
    footprint.build_inputs[extractor::display_path(path)] = digest;
    footprint.read.insert(path);
  }
  if (artifact) artifact->spare(footprint.read);
  if (sarif) sarif->spare(footprint.read);
  require_memory_to_start(options.limits);
  options.gate.validate(extraction.model.spec.name, verdicts::card_names(extraction.model.spec));

  const Clock::time_point extracted = Clock::now();
  const DeferredInterrupt interrupt;
  Progress progress(extraction.model, prints_cards && options.format == "text");
  SearchOptions search = search_options(options, sources.jobs, extracted);
  search.on_progress = [&](const Exploration& exploration) { progress.tick(exploration); };
  search.on_witness = [&](const Findings& so_far) { progress.found(so_far); };
  const Findings findings = explore(extraction.model, search);
  progress.erase_line();

  verdicts::Report report = verdicts::judge(extraction.model, findings);
  report.backend = options.backend;
  report.limits = options.limits;
  report.command = recorded(sources);
  report.inputs = std::move(extraction.inputs);
  report.build_inputs = std::move(footprint.build_inputs);
  report.absent = std::move(footprint.absent);
  if (options.stats) {
    report.stats = {Seconds(extracted - start).count(), Seconds(Clock::now() - extracted).count()};
    for (const auto& [property, searched] : findings.capture.temporal)
      report.stats->automata.push_back(
          {extraction.model.spec.properties[property].name, searched.automaton_states, searched.product_states});
  }
  const std::vector<std::string> failures = options.gate.failures(report);
  report.gate_failures = failures;
  if (artifact) artifact->write(verdicts::dump(verdicts::artifact(report)));
  if (sarif) sarif->write(verdicts::dump(verdicts::sarif(report)));
  if (prints_cards) {
    print(options.format == "markdown"
              ? verdicts::render_markdown(report, failures)
              : verdicts::render_cards(report, failures, is_smart_terminal(STDOUT_FILENO) && colour_is_welcome()));
  }
  return failures.empty() ? kPassed : kGateFailed;
}

}  // namespace riffle::cli
