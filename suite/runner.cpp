#include "suite/runner.hpp"

#include <llvm/Support/Program.h>
#include <llvm/Support/ThreadPool.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <deque>

#include "spec/formula.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/progress_log.hpp"
#include "verdicts/artifact_reader.hpp"
#include "verdicts/claims.hpp"
#include "verdicts/gate.hpp"

namespace riffle::suite {
namespace {

verdicts::Report check(const Case& one, const RunOptions& options, unsigned side_by_side) {
  std::vector<std::string> words{options.program, "check", "--output=-",
                                 fmt::format("--jobs={}", options.jobs / side_by_side),
                                 fmt::format("--max-memory={}", options.memory / side_by_side)};
  if (!options.caches) words.emplace_back("--no-cache");
  words.insert(words.end(), one.arguments.begin(), one.arguments.end());
  words.emplace_back("--");
  words.insert(words.end(), one.flags.begin(), one.flags.end());
  const TemporaryFolder folder;
  const std::string artifact = folder.path() / "artifact";
  const std::string errors = folder.path() / "errors";
  std::string failure;
  llvm::sys::ProcessInfo child;
  const OnInterrupt running(
      [&] {
        child = llvm::sys::ExecuteNoWait(options.program, std::vector<llvm::StringRef>(words.begin(), words.end()),
                                         std::nullopt, {{""}, {artifact}, {errors}}, 0, &failure);
        if (child.Pid == llvm::sys::ProcessInfo::InvalidPid) throw InputError("nothing was checked: {}", failure);
      },
      [&child] { kill(child.Pid, SIGKILL); });
  const int exit = llvm::sys::Wait(child, std::nullopt, &failure).ReturnCode;
  if (exit == 0 || exit == 1) return verdicts::read_artifact(artifact);
  const std::optional<std::string> said = read_file(errors);
  if (exit < 0 || !said) throw InputError("nothing was checked: {}", failure);
  throw InputError("nothing was checked: {}", llvm::StringRef(without_progress(*said)).rtrim().str());
}

void run_all(std::deque<Result>& results, std::size_t first, const RunOptions& options) {
  const auto side_by_side = static_cast<unsigned>(std::min<std::size_t>(options.jobs, results.size() - first));
  llvm::DefaultThreadPool pool(llvm::hardware_concurrency(side_by_side));
  for (std::size_t index = first; index < results.size(); ++index) {
    pool.async([&, &result = results[index]] {
      const auto start = std::chrono::steady_clock::now();
      try {
        result.report = check(*result.of, options, side_by_side);
        // It was the runner's own limit, and depends on the machine.
        result.report->limits.max_memory.reset();
      } catch (const InputError& error) {
        result.faults.emplace_back(error.what());
      }
      result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    });
  }
  pool.wait();
}

bool cites(const Result& result, const std::string& spec) {
  bool found = false;
  for (const verdicts::Card& card :
       result.report ? std::span(result.report->cards) : std::span<const verdicts::Card>()) {
    if (!card.claim) continue;
    spec::parse_formula(*card.claim, spec::Logic::Propositional).for_each_name([&](const spec::Formula& cited) {
      found = found || cited.name.starts_with(spec + ".");
    });
  }
  return found;
}

}  // namespace

std::vector<Result> run_cases(std::span<const Case> cases, const RunOptions& options) {
  std::deque<Result> results;
  for (std::size_t index = options.shard; index < cases.size(); index += options.shards)
    results.push_back({&cases[index]});
  const std::size_t own = results.size();
  for (std::size_t done = 0; done < results.size();) {
    run_all(results, std::exchange(done, results.size()), options);
    for (const Case& other : cases) {
      if (other.cited && std::ranges::count(results, &other, &Result::of) == 0 &&
          std::ranges::any_of(results, [&](const Result& result) { return cites(result, other.spec); }))
        results.push_back({&other});
    }
  }
  std::vector<verdicts::Report*> reports;
  std::vector<verdicts::Report*> cited;
  for (Result& result : results) {
    if (result.report) reports.push_back(&*result.report);
    if (result.report && result.of->cited) cited.push_back(&*result.report);
  }
  verdicts::resolve_claims(reports, cited);
  results.resize(own);
  for (Result& result : results) {
    if (!result.report) continue;
    result.report->gate_failures = verdicts::Gate().failures(*result.report);
    result.faults = departures(*result.of, *result.report);
  }
  return {std::make_move_iterator(results.begin()), std::make_move_iterator(results.end())};
}

}  // namespace riffle::suite
