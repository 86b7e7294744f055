#include "cli/site_commands.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <filesystem>
#include <iostream>

#include "cli/commands.hpp"
#include "cli/output_file.hpp"
#include "extractor/sandbox/confinement.hpp"
#include "site/pages/site.hpp"
#include "site/playground/server/limits.hpp"
#include "site/playground/server/server.hpp"
#include "site/playground/server/workspace.hpp"
#include "verdicts/terminal.hpp"

namespace riffle::cli {
namespace {

struct PlaygroundFolders {
  std::string files;
  std::string cache;
};

int write_site(const site::SiteOptions& options) {
  for (const std::string& warning : site::write_site(options))
    std::cerr << "riffle: warning: " << verdicts::printable(warning) << '\n';
  const std::filesystem::path index = std::filesystem::path(options.output) / "index.html";
  print(fmt::format("Wrote {}\n", verdicts::printable(index.string())));
  return kPassed;
}

int serve(const int& port) {
  site::serve(port, [](const std::string& address) {
    print(fmt::format("The playground is at {}\nCtrl+C stops it.\n", address));
  });
  return kPassed;
}

int check_for_playground(const PlaygroundFolders& folders) {
  site::limit_this_process();
  extractor::confine_compiler();
  std::filesystem::current_path(folders.files);
  CheckOptions options;
  // The artifact alone: printed cards quote files, which a #line directive could choose.
  options.output = "-";
  options.limits.timeout_seconds = site::kBudgetSeconds;
  options.limits.max_memory = site::kBudgetBytes;
  return check({.spec = site::kSpecFile,
                .files = {site::kHandlersFile},
                .jobs = 2,
                .cache_folder = folders.cache,
                .exits_soon = true},
               options);
}

/// Gives the options for the parser to fill in, which live as long as the command.
template <class Options>
Options& run_with(CLI::App& command, int (*run)(const Options&), std::function<int()>& chosen) {
  const auto options = std::make_shared<Options>();
  command.callback([=, &chosen] { chosen = [=] { return run(*options); }; });
  return *options;
}

}  // namespace

void add_site_commands(CLI::App& app, std::function<int()>& chosen) {
  CLI::App& writing = *app.add_subcommand("site", "Turn artifacts into a static site with a trace viewer");
  site::SiteOptions& options = run_with(writing, write_site, chosen);
  writing.add_option("ARTIFACT", options.artifacts, "What check or scan wrote with --output")
      ->required()
      ->type_name("");
  writing.add_option("--output", options.output, "The site's folder")->required()->type_name("DIR");
  writing
      .add_option("--source-root", options.source_root, "Where the checks ran; default: here, or beside the artifact")
      ->type_name("DIR");
  writing.add_flag("--no-sources", options.omits_sources, "Put no source files into the site");

  CLI::App& serving = *app.add_subcommand("serve", "Start the playground, for a browser on this machine");
  serving.add_option("--port", run_with(serving, serve, chosen), "Default: any free one")
      ->type_name("N")
      ->check(CLI::Range(0, 65535).description(""));

  CLI::App& checking = *app.add_subcommand(site::kCheckCommand)->group("");
  PlaygroundFolders& folders = run_with(checking, check_for_playground, chosen);
  checking.add_option("FILES", folders.files)->required()->check(CLI::ExistingDirectory);
  checking.add_option("CACHE", folders.cache)->required();
}

}  // namespace riffle::cli
