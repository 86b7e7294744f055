#include <fmt/core.h>
#include <llvm/Support/FileSystem.h>

#include <algorithm>
#include <filesystem>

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

fs::path artifact_of(const fs::path& folder, const suite::Case& one) {
  return folder / one.spec / (one.name + ".json");
}

}  // namespace

int run_suite(const SuiteOptions& options, const extractor::Sources& sources) {
  suite::RunOptions run{llvm::sys::fs::getMainExecutable("riffle", nullptr), sources.jobs, default_memory(),
                        sources.cache_folder.has_value()};
  pick_shard(options.shard, run);
  const std::vector<suite::Case> cases = suite::read_suite(options.file);
  const fs::path here = fs::current_path();
  for (std::size_t index = run.shard; options.artifacts && index < cases.size(); index += run.shards) {
    const fs::path file = artifact_of(*options.artifacts, cases[index]);
    if (std::error_code error; !fs::create_directories(file.parent_path(), error) && error)
      throw InputError("--artifacts {}: {}", *options.artifacts, error.message());
    clear_output("--artifacts", file);
  }
  fs::current_path(fs::absolute(options.file).parent_path());
  const std::vector<suite::Result> results = suite::run_cases(cases, run);
  fs::current_path(here);

  std::string out;
  for (const suite::Result& result : results) {
    out +=
        fmt::format("{}  {}\n", result.faults.empty() ? "passed" : "FAILED", verdicts::printable(result.of->title()));
    for (const std::string& fault : result.faults)
      out += result.report ? verdicts::wrapped(fault, 4, 6) : "    " + verdicts::printable(fault, true) + "\n";
    if (options.artifacts && result.report)
      write_output(artifact_of(*options.artifacts, *result.of), verdicts::dump(verdicts::artifact(*result.report)));
  }
  const auto failed =
      std::ranges::count_if(results, [](const suite::Result& result) { return !result.faults.empty(); });
  if (options.junit) write_output(*options.junit, suite::render_junit(results));
  write_output(
      "-", fmt::format("{}{} passed, {} failed.\n", out, verdicts::counted(results.size() - failed, "case"), failed));
  return failed == 0 ? kPassed : kGateFailed;
}

}  // namespace riffle::cli
