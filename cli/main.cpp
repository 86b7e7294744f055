#include <llvm/ADT/SmallString.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Threading.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <span>

#include "cli/commands.hpp"
#include "cli/limits.hpp"
#include "cli/old_outputs.hpp"
#include "cli/output_file.hpp"
#include "cli/self_description.hpp"
#include "cli/site_commands.hpp"
#include "extractor/commands/flags.hpp"
#include "support/crash.hpp"
#include "support/error.hpp"
#include "support/interrupt.hpp"
#include "verdicts/terminal.hpp"

namespace riffle::cli {
namespace {

constexpr double kMaxTimeout = 1e9;

void add_build_option(CLI::App& command, extractor::Sources& sources, const std::string& description) {
  command.add_option("-p", sources.build_directory, description)->type_name("BUILD_DIR");
  command.footer("Whatever follows -- is passed to the compiler.");
}

void add_machine_options(CLI::App& command, extractor::Sources& sources) {
  command.add_option("--jobs", sources.jobs, "Use at most N threads")
      ->type_name("N")
      ->check(CLI::Range(1, 4096).description(""));
  command.add_flag_callback("--no-cache", [&] { sources.cache_folder.reset(); }, "Neither read nor write the cache");
}

void add_source_options(CLI::App& command, extractor::Sources& sources) {
  const auto named = [](const std::string& path) { return path.empty() ? "needs the name of a file" : ""; };
  command.add_option("SPEC", sources.spec, "The C++ file that holds the riffle::Spec")
      ->required()
      ->type_name("")
      ->check(named);
  command.add_option("SOURCE", sources.files, "C++ or C files with the handlers")->type_name("");
  add_build_option(command, sources, "Also read every file of its compile_commands.json, with the flags given there");
  command.add_option("--spec", sources.spec_name, "Which of the file's specs")->type_name("NAME");
  command.add_flag_callback("--no-slice", [&] { sources.slices = false; })->group("");
  add_machine_options(command, sources);
}

void add_gate_options(CLI::App& command, verdicts::Gate& gate) {
  command.add_option("--require-holds", gate.require_holds, "Fail unless these cards hold")
      ->type_name("A,B")
      ->delimiter(',')
      ->allow_extra_args(false);
  command.add_flag("--require-all", gate.require_all,
                   "Fail unless every gating card holds, and a property is declared");
  command.add_flag("--strict-coverage", gate.strict_coverage,
                   "Fail on a write or a handler that never ran, or a vacuous property");
}

CLI::Validator any_count() {
  return CLI::Range(std::int64_t{0}, std::numeric_limits<std::int64_t>::max()).description("");
}

void add_budget_options(CLI::App& command, verdicts::Limits& limits) {
  command
      .add_option("--max-memory", limits.max_memory,
                  "Stop at this much memory, such as 2G; default: half the machine's")
      ->type_name("SIZE")
      ->check(any_count())
      ->transform(CLI::AsSizeValue(false).description(""));
  command.add_option("--timeout", limits.timeout_seconds, "Stop after this long; default: 600")
      ->type_name("SECONDS")
      ->check(CLI::Range(0.0, kMaxTimeout).description(""));
}

/// `printed` is what the command prints for people.
template <class Options>
void add_output_options(CLI::App& command, Options& options, const std::string& printed) {
  command.add_option("--output", options.output, "Also write the artifact there; - prints it instead of " + printed)
      ->type_name("FILE");
  command.add_option("--sarif", options.sarif, "Also write SARIF 2.1.0 there; - prints it instead of " + printed)
      ->type_name("FILE");
  command.add_option("--format", options.format, "Print " + printed + " as text (the default) or markdown")
      ->type_name("NAME")
      ->check(CLI::IsMember({"text", "markdown"}).description(""));
}

void add_check_options(CLI::App& command, CheckOptions& options) {
  add_output_options(command, options, "the cards");
  add_gate_options(command, options.gate);
  command
      .add_option("--max-ops", options.limits.max_ops, "Cut interleavings after N reads and writes of declared cells")
      ->type_name("N")
      ->check(any_count());
  command.add_option("--max-states", options.limits.max_states, "Stop after N states")
      ->type_name("N")
      ->check(any_count());
  add_budget_options(command, options.limits);
  command.add_option("--backend", options.backend, "graph (the default), or enumerate: every schedule")
      ->type_name("NAME")
      ->check(CLI::IsMember({"graph", "enumerate"}).description(""));
  command.add_flag("--no-reduction", options.no_reduction, "Explore every state");
  command.add_flag("--mutate", options.mutate, "Also say which broken locks, waits, joins and atomics the gate misses");
  command.add_flag("--stats", options.stats, "Report counts for each operation, and how long each stage took");
}

void add_scan_options(CLI::App& command, extractor::Sources& sources, ScanOptions& options) {
  command.add_option("SOURCE", sources.files, "C++ or C files or headers; default: all of the build")->type_name("");
  add_build_option(command, sources, "Read every file of its compile_commands.json, with the flags given there");
  command.add_option("--only", options.only, "Only subjects whose name or file matches")->type_name("GLOB");
  command.add_flag("--all-code", options.everywhere, "Also find subjects in tests, and in vendored and generated code");
  command.add_option("--facts", sources.spec, "Apply this spec's definitions and facts to every subject")
      ->type_name("FILE");
  command.add_option("--baseline", options.baseline, "Findings of this earlier scan are known, and pass the gate")
      ->type_name("FILE");
  command.add_option("--specs", options.specs, "Write each subject's spec there")->type_name("DIR");
  command
      .add_option("--shard", options.shard,
                  "Scan only the K-th of N shares, from 1; mpi asks mpirun. {shard} in an output is K")
      ->type_name("K/N");
  add_output_options(command, options, "the findings");
  command.add_flag("--require-all", options.require_all,
                   "Also fail on an inconclusive card, a skipped unit or a new possible finding");
  command.add_option("--max-states", options.limits.max_states, "Stop each search after N states")
      ->type_name("N")
      ->check(any_count());
  command.add_option("--timeout", options.limits.timeout_seconds, "Stop each subject after this long; default: 60")
      ->type_name("SECONDS")
      ->check(CLI::Range(0.0, kMaxTimeout).description(""));
  add_machine_options(command, sources);
}

std::vector<Synopsis> synopses(const CLI::App& app) {
  std::vector<Synopsis> all;
  for (const CLI::App* command : app.get_subcommands({})) {
    if (command->get_group().empty()) continue;
    all.push_back({command->get_name(), command->get_description(), {}});
    for (const CLI::Option* option : command->get_options()) {
      if (option == command->get_help_ptr()) continue;
      all.back().options.push_back({option->get_name(), option->get_expected_min() == 0 ? "" : option->get_type_name(),
                                    option->get_description(), option->get_required()});
    }
  }
  return all;
}

int run(std::span<char*> all) {
  const std::span<char*> words(all.begin(), std::ranges::find(all, std::string_view("--")));
  extractor::Sources sources{.jobs = llvm::hardware_concurrency().compute_thread_count(), .exits_soon = true};
  if (llvm::SmallString<128> folder; llvm::sys::path::cache_directory(folder))
    sources.cache_folder = (folder + "/riffle").str();

  CLI::App app("riffle checks every interleaving of C++ handlers against the properties of a spec.", "riffle");
  app.set_version_flag("--version", "riffle " RIFFLE_VERSION);
  app.require_subcommand(1);
  ScanOptions scan_options;
  CLI::App& scanning =
      *app.add_subcommand("scan", "Find races, memory errors, deadlocks and check-then-act bugs, with no spec");
  add_scan_options(scanning, sources, scan_options);
  std::vector<std::string> shards;
  CLI::App& merging = *app.add_subcommand("merge", "Join the shards of a scan");
  merging.add_option("SCAN", shards, "What each scan --shard --output wrote")->required()->type_name("");
  add_output_options(merging, scan_options, "the findings");

  CheckOptions options;
  CLI::App& checking = *app.add_subcommand("check", "Give each property a card: holds, violated or inconclusive");
  add_source_options(checking, sources);
  add_check_options(checking, options);
  CLI::App& extracting = *app.add_subcommand("extract", "Show the operations and the state that riffle found");
  add_source_options(extracting, sources);
  add_budget_options(extracting, options.limits);
  CLI::Option* json = extracting.add_flag("--json")->description("As data");
  CLI::Option* dot = extracting.add_flag("--dot")->description("As a Graphviz graph")->excludes(json);
  extracting.add_flag("--ir", sources.lists_ir, "As LLVM IR, with the slice marked")->excludes(json, dot);

  CLI::App& starting =
      *app.add_subcommand("init", "Print the spec that a scan would write for one class of some sources");
  starting.add_option("SOURCE", sources.files, "C++ or C files")->required()->type_name("");
  add_build_option(starting, sources, "Take flags from its compile_commands.json");
  starting.add_option("--only", scan_options.only, "The subject whose name or file matches")->type_name("GLOB");
  add_machine_options(starting, sources);
  add_budget_options(starting, options.limits);

  std::string artifact;
  std::optional<std::string> card;
  CLI::App& explaining = *app.add_subcommand("explain", "Tell a saved trace as a story");
  CLI::App& replaying = *app.add_subcommand("replay", "Say whether a saved trace still happens in today's sources");
  CLI::App& verifying =
      *app.add_subcommand("verify", "Apply the gate to an artifact, and fail if its inputs have changed");
  for (CLI::App* command : {&explaining, &replaying, &verifying}) {
    command->add_option("ARTIFACT", artifact, "What check or scan wrote with --output")->required()->type_name("");
    if (command != &verifying)
      command->add_option("CARD", card, "Which card, or of a scan which finding or subject; default: the violated ones")
          ->type_name("");
  }
  replaying.add_option("--source", sources.files, "Use these files in place of the artifact's")
      ->type_name("FILE")
      ->allow_extra_args(false);
  const CLI::Option* natively = replaying.add_flag("--run")->description(
      "Compile the real handlers and run them, side effects and all, under the trace's schedule");
  add_build_option(replaying, sources, "Use this build in place of the artifact's");
  add_machine_options(replaying, sources);
  add_gate_options(verifying, options.gate);

  SuiteOptions suite;
  CLI::App& testing = *app.add_subcommand("suite", "Run many checks in parallel, each against its expected verdicts");
  testing.add_option("SUITE", suite.file, "A JSON file of specs and cases")->required()->type_name("");
  testing.add_option("--shard", suite.shard, "Run only the I-th of N parts, from 1")->type_name("I/N");
  testing.add_option("--junit", suite.junit, "Write a JUnit report there")->type_name("FILE");
  testing.add_option("--artifacts", suite.artifacts, "Write each case's artifact to DIR/SPEC/CASE.json")
      ->type_name("DIR");
  add_machine_options(testing, sources);

  std::function<int()> site_command;
  add_site_commands(app, site_command);

  std::string shell;
  CLI::App& completing = *app.add_subcommand("completion", "Print a shell's completion script");
  completing.add_option("SHELL", shell, "bash, zsh or fish")
      ->required()
      ->type_name("")
      ->check(CLI::IsMember({"bash", "zsh", "fish"}).description(""));
  const CLI::App& describing = *app.add_subcommand("manual", "Print the man page");
  const CLI::App& limiting = *app.add_subcommand("limits", "Print every cap, assumption and guess that riffle has");

  try {
    app.parse(static_cast<int>(words.size()), words.data());
  } catch (const CLI::Success& asked) {
    return app.exit(asked);
  } catch (const CLI::ParseError& error) {
    const std::vector<std::string> unknown = app.remaining(true);
    throw InputError("{}\nRun with --help for the usage.",
                     unknown.empty() ? error.what() : "unknown argument " + unknown[0]);
  }
  if (words.size() + 1 < all.size()) {
    if (!scanning && !checking && !extracting && !starting && !replaying)
      throw InputError("{} takes no compiler flags after --", app.get_subcommands().front()->get_name());
    sources.flags = extractor::expand_response_files({all.begin() + std::ssize(words) + 1, all.end()},
                                                     std::filesystem::current_path(), options.response_files);
  }
  if (site_command) return site_command();
  scan_options.response_files = options.response_files;
  if (scanning) return run_scan(sources, scan_options);
  if (merging) return merge(shards, scan_options);
  if (checking) return check(sources, options);
  if (starting) return init(sources, scan_options.only, options.limits);
  if (explaining) return explain(artifact, card);
  if (replaying) return (*natively ? replay_natively : replay)(artifact, card, sources);
  if (verifying) return verify(artifact, options.gate);
  if (testing) return run_suite(suite, sources);
  if (limiting) {
    print(limits_page());
    return kPassed;
  }
  if (completing || describing) {
    print(completing ? completion_script(shell, synopses(app)) : manual_page(app.get_description(), synopses(app)));
    return kPassed;
  }
  return extract(sources, options.limits, *json ? ModelFormat::Json : *dot ? ModelFormat::Dot : ModelFormat::Text);
}

}  // namespace
}  // namespace riffle::cli

int main(int count, char** words) {
  using namespace riffle;
  exit_on_crash(cli::kNotChecked);
  handle_interrupts();
  const CrashNote note("it crashed");
  const std::span<char*> all(words, count);
  int code = cli::kNotChecked;
  try {
    code = cli::without_old_outputs(all, [&] { return cli::run(all); });
  } catch (const InputError& error) {
    std::cerr << "riffle: " << verdicts::printable(error.what(), true) << '\n';
  } catch (const std::exception& error) {
    std::cerr << "riffle: internal error: " << error.what() << '\n';
  }
  // An extraction that ran out of budget is still running, and must not see the statics destroyed.
  std::cout.flush();
  std::_Exit(code);
}
