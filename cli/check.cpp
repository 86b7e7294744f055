#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdlib>

#include "cli/commands.hpp"
#include "cli/output_file.hpp"
#include "cli/progress.hpp"
#include "cli/saved.hpp"
#include "extractor/extract.hpp"
#include "interleave/explore.hpp"
#include "support/error.hpp"
#include "verdicts/artifact.hpp"
#include "verdicts/judge.hpp"
#include "verdicts/markdown.hpp"
#include "verdicts/sarif.hpp"
#include "verdicts/text.hpp"

namespace riffle::cli {
namespace {

using Clock = search::Budget::Clock;
using Seconds = std::chrono::duration<double>;

std::atomic<bool> interrupted = false;

SearchOptions search_options(const CheckOptions& options, unsigned jobs, Clock::time_point start) {
  SearchOptions search{options.backend == "graph" ? Backend::Graph : Backend::Enumerate, options.limits.max_ops, {}};
  search.budget.max_states = options.limits.max_states.value_or(search.budget.max_states);
  search.budget.max_bytes = options.limits.max_memory.value_or(default_memory());
  search.budget.deadline = start + std::chrono::duration_cast<Clock::duration>(Seconds(options.limits.timeout_seconds));
  search.budget.interrupted = &interrupted;
  search.graph = {.jobs = jobs, .reduces = !options.no_reduction};
  search.exits_soon = true;
  return search;
}

}  // namespace

std::uint64_t default_memory() {
  return static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE) / 2;
}

int check(const extractor::Sources& sources, const CheckOptions& options) {
  if (options.output && options.output == options.sarif)
    throw InputError("--output and --sarif cannot both be {}", *options.output);
  const bool prints_cards = options.output != "-" && options.sarif != "-";
  const Clock::time_point start = Clock::now();
  extractor::Extraction extraction = extractor::extract(sources);
  options.gate.validate(extraction.model.spec.name, verdicts::card_names(extraction.model.spec));

  const Clock::time_point extracted = Clock::now();
  std::signal(SIGINT, [](int) {
    interrupted = true;
    std::signal(SIGINT, SIG_DFL);
  });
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
  if (options.stats) {
    report.stats = {Seconds(extracted - start).count(), Seconds(Clock::now() - extracted).count()};
    for (const auto& [property, searched] : findings.capture.temporal)
      report.stats->automata.push_back(
          {extraction.model.spec.properties[property].name, searched.automaton_states, searched.product_states});
  }
  const std::vector<std::string> failures = options.gate.failures(report);
  if (options.output) write_output(*options.output, verdicts::dump(verdicts::artifact(report)));
  if (options.sarif) write_output(*options.sarif, verdicts::dump(verdicts::sarif(report)));
  if (prints_cards) {
    write_output(
        "-", options.format == "markdown"
                 ? verdicts::render_markdown(report, failures)
                 : verdicts::render_cards(report, failures, is_smart_terminal(STDOUT_FILENO) && colour_is_welcome()));
  }
  return failures.empty() ? kPassed : kGateFailed;
}

}  // namespace riffle::cli
