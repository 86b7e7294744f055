#include <fmt/core.h>
#include <llvm/Support/FileSystem.h>

#include <algorithm>
#include <filesystem>
#include <ranges>

#include "cli/commands.hpp"
#include "cli/output_file.hpp"
#include "suite/junit.hpp"
#include "suite/runner.hpp"
#include "support/error.hpp"
#include "verdicts/artifact.hpp"
#include "verdicts/story.hpp"
#include "verdicts/terminal.hpp"

namespace riffle::cli {
namespace {

namespace fs = std::filesystem;

void pick_shard(llvm::StringRef shard, suite::RunOptions& run) {
  const auto [index, count] = shard.split('/');
  if (index.getAsInteger(10, run.shard) || count.getAsInteger(10, run.shards) || run.shard < 1 ||
      run.shard > run.shards)
    throw InputError("--shard {}: must be I/N, with I from 1 to N", shard.str());
  --run.shard;
}

OutputFile artifact_of(const fs::path& folder, const suite::Case& one) {
  return {"--artifacts", folder / one.spec / (one.name + ".json")};
}

/// Their names are riffle's choice, so they replace only artifacts.
void clear_artifacts(const std::string& folder, std::span<const suite::Case> cases, const suite::RunOptions& run) {
  for (std::size_t index = run.shard; index < cases.size(); index += run.shards) {
    const suite::Case& one = cases[index];
    if (std::error_code error; !fs::create_directories(fs::path(folder) / one.spec, error) && error)
      throw InputError("--artifacts {}: {}", folder, error.message());
    const OutputFile file = artifact_of(folder, one);
    file.clear();
    if (file.has_contents())
      throw InputError("--artifacts {}: {}.json is there already, and is not an artifact", folder, one.title());
  }
}

/// In the suite's folder.
void spare_inputs(const OutputFile& report, std::span<const suite::Result> results) {
  std::set<std::string> inputs;
  for (const suite::Result& result : results) {
    inputs.insert(result.of->arguments.begin(), result.of->arguments.end());
    if (!result.report) continue;
    for (const auto* files : {&result.report->inputs, &result.report->build_inputs})
      std::ranges::copy(std::views::keys(*files), std::inserter(inputs, inputs.end()));
  }
  report.spare(inputs);
}

}  // namespace

int run_suite(const SuiteOptions& options, const extractor::Sources& sources) {
  suite::RunOptions run{llvm::sys::fs::getMainExecutable("riffle", nullptr), sources.jobs, budget_of({}).max_bytes,
                        sources.cache_folder.has_value()};
  pick_shard(options.shard, run);
  const std::vector<suite::Case> cases = suite::read_suite(options.file);
  const fs::path here = fs::current_path();
  const auto junit = options.junit ? std::optional(OutputFile("--junit", *options.junit)) : std::nullopt;
  // What a case that fails to compile would have read is never known.
  if (junit && junit->has_contents() && !junit->is_named_like_a_result())
    throw InputError("--junit {}: is there already, and is not a report", *options.junit);
  if (options.artifacts) clear_artifacts(*options.artifacts, cases, run);
  fs::current_path(fs::absolute(options.file).parent_path());
  const std::vector<suite::Result> results = suite::run_cases(cases, run);
  if (junit) spare_inputs(*junit, results);
  fs::current_path(here);

  std::string out;
  for (const suite::Result& result : results) {
    out +=
        fmt::format("{}  {}\n", result.faults.empty() ? "passed" : "FAILED", verdicts::printable(result.of->title()));
    for (const std::string& fault : result.faults)
      out += result.report ? verdicts::wrapped(fault, 4, 6) : "    " + verdicts::printable(fault, true) + "\n";
    if (options.artifacts && result.report)
      artifact_of(*options.artifacts, *result.of).write(verdicts::dump(verdicts::artifact(*result.report)));
  }
  const auto failed =
      std::ranges::count_if(results, [](const suite::Result& result) { return !result.faults.empty(); });
  if (junit) junit->write(suite::render_junit(results));
  print(fmt::format("{}{} passed, {} failed.\n", out, verdicts::counted(results.size() - failed, "case"), failed));
  return failed == 0 ? kPassed : kGateFailed;
}

}  // namespace riffle::cli
