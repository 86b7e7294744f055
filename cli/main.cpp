#include <llvm/ADT/SmallString.h>
#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Threading.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>
#include <span>

#include "cli/commands.hpp"
#include "cli/output_file.hpp"
#include "spec/error.hpp"
#include "verdicts/terminal.hpp"

namespace riffle::cli {
namespace {

constexpr double kMaxTimeout = 1e9;

void report_crash(int /*signal*/) {
  constexpr std::string_view kMessage = "riffle: internal error: it crashed, and nothing was checked\n";
  [[maybe_unused]] const auto written = write(STDERR_FILENO, kMessage.data(), kMessage.size());
  _exit(kNotChecked);
}

void add_source_options(CLI::App& command, extractor::Sources& sources) {
  command.add_option("SPEC", sources.spec, "The C++ file that holds the riffle::Spec")->required()->type_name("");
  command.add_option("SOURCE", sources.files, "C++ or C files with the handlers")->type_name("");
  command
      .add_option("-p", sources.build_directory,
                  "Take flags, and without SOURCEs the files, from its compile_commands.json")
      ->type_name("BUILD_DIR");
  command.add_option("--spec", sources.spec_name, "Which of the file's specs")->type_name("NAME");
  command.add_option("--jobs", sources.jobs, "Use at most N threads")
      ->type_name("N")
      ->check(CLI::Range(1, 4096).description(""));
  command.add_flag_callback("--no-cache", [&] { sources.cache_folder.reset(); }, "Neither read nor write the cache");
  command.footer("Whatever follows -- is passed to the compiler.");
}

void add_check_options(CLI::App& command, CheckOptions& options) {
  const auto count = CLI::Range(std::int64_t{0}, std::numeric_limits<std::int64_t>::max()).description("");
  command.add_option("--output", options.output, "Also write the artifact there; - prints it instead of the cards")
      ->type_name("FILE");
  command.add_option("--require-holds", options.gate.require_holds, "Fail unless these cards hold")
      ->type_name("A,B")
      ->delimiter(',')
      ->allow_extra_args(false);
  command.add_flag("--require-all", options.gate.require_all,
                   "Fail unless every gating card holds, and a property is declared");
  command.add_flag("--strict-coverage", options.gate.strict_coverage,
                   "Fail on a write or a handler that never ran, or a vacuous property");
  command
      .add_option("--max-ops", options.limits.max_ops, "Cut interleavings after N reads and writes of declared cells")
      ->type_name("N")
      ->check(count);
  command.add_option("--max-states", options.limits.max_states, "Stop after N states")->type_name("N")->check(count);
  command
      .add_option("--max-memory", options.limits.max_memory,
                  "Stop at this much memory, such as 2G; default: half the machine's")
      ->type_name("SIZE")
      ->check(count)
      ->transform(CLI::AsSizeValue(false).description(""));
  command.add_option("--timeout", options.limits.timeout_seconds, "Stop the search after this long; default: 600")
      ->type_name("SECONDS")
      ->check(CLI::Range(0.0, kMaxTimeout).description(""));
  command.add_option("--backend", options.backend, "graph (the default), or enumerate: every schedule")
      ->type_name("NAME")
      ->check(CLI::IsMember({"graph", "enumerate"}).description(""));
  command.add_flag("--no-reduction", options.no_reduction, "Explore every state");
  command.add_flag("--stats", options.stats, "Report how long each stage took");
}

// Before the arguments are parsed, since an older artifact must be gone even if they are wrong.
void clear_outputs(std::span<char*> words) {
  for (std::size_t index = 0; index < words.size(); ++index) {
    const std::string_view word = words[index];
    if (word == "--help" || word == "-h") return;
    if (word == "--output" && index + 1 < words.size()) clear_output(words[index + 1]);
    if (word.starts_with("--output=")) clear_output(std::string(word.substr(word.find('=') + 1)));
  }
}

int run(std::span<char*> all) {
  const std::span<char*> words(all.begin(), std::ranges::find(all, std::string_view("--")));
  extractor::Sources sources{.jobs = llvm::hardware_concurrency().compute_thread_count(), .exits_soon = true};
  if (llvm::SmallString<128> folder; llvm::sys::path::cache_directory(folder))
    sources.cache_folder = (folder + "/riffle").str();
  if (words.size() < all.size()) sources.flags.assign(all.begin() + std::ssize(words) + 1, all.end());

  CLI::App app("riffle checks every interleaving of C++ handlers against the properties of a spec.", "riffle");
  app.set_version_flag("--version", "riffle " RIFFLE_VERSION);
  app.require_subcommand(1);
  CheckOptions options;
  CLI::App& checking = *app.add_subcommand("check", "Give each property a card: holds, violated or inconclusive");
  add_source_options(checking, sources);
  add_check_options(checking, options);
  CLI::App& extracting = *app.add_subcommand("extract", "Show the operations and the state that riffle found");
  add_source_options(extracting, sources);
  CLI::Option* json = extracting.add_flag("--json")->description("As data");
  const CLI::Option* dot = extracting.add_flag("--dot")->description("As a Graphviz graph")->excludes(json);

  if (words.size() > 1 && words[1] == std::string_view("check")) clear_outputs(words);
  try {
    app.parse(static_cast<int>(words.size()), words.data());
  } catch (const CLI::Success& asked) {
    return app.exit(asked);
  } catch (const CLI::ParseError& error) {
    const std::vector<std::string> unknown = app.remaining(true);
    throw InputError("{}\nRun with --help for the usage.",
                     unknown.empty() ? error.what() : "unknown argument " + unknown[0]);
  }
  if (checking) return check(sources, options);
  return extract(sources, *json ? ModelFormat::Json : *dot ? ModelFormat::Dot : ModelFormat::Text);
}

}  // namespace
}  // namespace riffle::cli

int main(int count, char** words) {
  using namespace riffle;
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP}) std::signal(signal, cli::report_crash);
  llvm::install_fatal_error_handler([](void*, const char* reason, bool) {
    std::fputs(reason, stderr);
    cli::report_crash(0);
  });
  try {
    return cli::run({words, static_cast<std::size_t>(count)});
  } catch (const InputError& error) {
    std::cerr << "riffle: " << verdicts::printable(error.what(), true) << '\n';
  } catch (const std::exception& error) {
    std::cerr << "riffle: internal error: " << error.what() << '\n';
  }
  return cli::kNotChecked;
}
