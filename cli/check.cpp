#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>

#include "cli/commands.hpp"
#include "cli/mutants.hpp"
#include "cli/outputs.hpp"
#include "cli/progress.hpp"
#include "cli/saved.hpp"
#include "cli/searches.hpp"
#include "extractor/catalog.hpp"
#include "extractor/extract.hpp"
#include "interleave/explore.hpp"
#include "support/digest.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/interrupt.hpp"
#include "verdicts/judge.hpp"
#include "verdicts/markdown.hpp"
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

class Checker {
 public:
  Checker(const extractor::Sources& sources, const CheckOptions& options, const Outputs& outputs)
      : sources_(sources), options_(options), outputs_(outputs) {
    budget_.max_states = options.limits.max_states.value_or(budget_.max_states);
    budget_.interrupted = &DeferredInterrupt::arrived();
  }

  verdicts::Report run() {
    Supervisor supervisor(budget_, status_);
    std::optional<extractor::Extraction> extraction;
    try {
      extraction = supervisor.extract(sources_);
    } catch (const search::OutOfBudget& stop) {
      return unextracted(supervisor, stop.bound);
    }
    return search(*extraction, supervisor);
  }

 private:
  /// Every card is open.
  verdicts::Report unextracted(const Supervisor& supervisor, Bound bound) const {
    const std::optional<spec::Declarations> spec = supervisor.spec();
    if (!spec) throw InputError("{}", supervisor.excuse(bound));
    // Which files are inputs is not known, so none is overwritten.
    if (outputs_.have_contents()) throw OutputIsInput("{}", supervisor.excuse(bound));
    options_.gate.validate(spec->name, verdicts::card_names(*spec));
    verdicts::Report report =
        judge_unchecked(*spec, {model::Reason::Budget, Location{}, supervisor.excuse(bound)}, bound);
    report.inputs[extractor::display_path(std::filesystem::absolute(sources_.spec))] =
        digest_of(read_file(sources_.spec).value_or(""));
    return report;
  }

  verdicts::Report search(extractor::Extraction& extraction, Supervisor& supervisor) {
    extractor::Footprint& footprint = extraction.footprint;
    for (const auto& [path, digest] : options_.response_files) {
      footprint.build_inputs[extractor::display_path(path)] = digest;
      footprint.read.insert(path);
    }
    outputs_.spare(footprint.read);
    require_memory_to_start(options_.limits);
    options_.gate.validate(extraction.model.spec.name, verdicts::card_names(extraction.model.spec));

    const Clock::time_point extracted = Clock::now();
    SearchOptions search{options_.backend == "graph" ? Backend::Graph : Backend::Enumerate, options_.limits.max_ops,
                         budget_};
    search.graph = {.jobs = sources_.jobs, .reduces = !options_.no_reduction};
    search.patient = options_.limits.max_states.has_value();
    search.exits_soon = !options_.mutate;
    const bool prints_text = outputs_.prints_text() && options_.format == "text";
    const Searches searches{supervisor, status_, search, options_.gate, prints_text};
    const auto mutator = options_.mutate ? std::optional<Mutator>(extraction) : std::nullopt;
    verdicts::Report report = search_and_judge(extraction, searches);
    report.inputs = std::move(extraction.inputs);
    report.build_inputs = std::move(footprint.build_inputs);
    report.absent = std::move(footprint.absent);
    report.stats->extract_seconds = Seconds(extracted - start_).count();
    report.stats->search_seconds = Seconds(Clock::now() - extracted).count();
    if (!options_.stats) report.stats.reset();
    if (mutator) report.mutants = mutator->run(report, searches);
    return report;
  }

  const extractor::Sources& sources_;
  const CheckOptions& options_;
  const Outputs& outputs_;
  Clock::time_point start_ = Clock::now();
  search::Budget budget_ = budget_of(options_.limits);
  StatusLine status_;
};

}  // namespace

search::Budget budget_of(const verdicts::Limits& limits) {
  require_memory_to_start(limits);
  const std::uint64_t half_of_machine = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE) / 2;
  return {.max_bytes = limits.max_memory.value_or(half_of_machine),
          .deadline = Clock::now() + std::chrono::duration_cast<Clock::duration>(Seconds(limits.timeout_seconds))};
}

int check(const extractor::Sources& sources, const CheckOptions& options) {
  const Outputs outputs(options.output, options.sarif);
  const DeferredInterrupt interrupt;
  verdicts::Report report = Checker(sources, options, outputs).run();
  report.backend = options.backend;
  report.limits = options.limits;
  report.command = recorded(sources);
  const std::vector<std::string> failures = options.gate.failures(report);
  report.gate_failures = failures;
  outputs.write(report);
  if (outputs.prints_text()) {
    print(options.format == "markdown"
              ? verdicts::render_markdown(report, failures)
              : verdicts::render_cards(report, failures, is_smart_terminal(STDOUT_FILENO) && colour_is_welcome()));
  }
  return failures.empty() ? kPassed : kGateFailed;
}

}  // namespace riffle::cli
