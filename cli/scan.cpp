#include <unistd.h>

#include <filesystem>

#include "cli/outputs.hpp"
#include "cli/saved.hpp"
#include "cli/saved_scan.hpp"
#include "cli/scanner.hpp"
#include "cli/shard.hpp"
#include "support/files.hpp"
#include "verdicts/artifact_reader.hpp"
#include "verdicts/markdown.hpp"
#include "verdicts/scan_text.hpp"
#include "verdicts/story.hpp"

namespace riffle::cli {
namespace {

namespace fs = std::filesystem;
using verdicts::Scan;

Outputs outputs_of(const ScanOptions& options) {
  const auto path = [&](const char* option, const std::optional<std::string>& given) -> std::optional<std::string> {
    if (!given) return std::nullopt;
    if (options.shard == kShardOfLauncher && given->find(kShardPlaceholder) == std::string::npos)
      throw InputError("{} {}: every rank would write there. Put {} in the name.", option, *given, kShardPlaceholder);
    return path_for_shard(*given, options.shard);
  };
  if (options.shard == kShardOfLauncher && !options.output)
    throw InputError("--shard mpi needs an artifact for riffle merge, as in --output scan-{}.json", kShardPlaceholder);
  return {path("--output", options.output), path("--sarif", options.sarif)};
}

std::set<std::string> known_findings(const std::optional<std::string>& baseline) {
  std::set<std::string> ids;
  if (!baseline) return ids;
  for (const Scan::Finding& finding : verdicts::read_scan(*baseline).findings) ids.insert(finding.id);
  return ids;
}

void make_specs_folder(const fs::path& folder) {
  if (folder.empty()) throw InputError("--specs '': needs the name of a folder");
  if (std::error_code error; !fs::create_directories(folder, error) && error)
    throw InputError("--specs {}: {}", folder.string(), error.message());
}

/// A spec is there to be extended, so none is replaced.
void write_specs(const Scan& scan, const fs::path& folder) {
  std::map<fs::path, std::string> files;
  for (const Scan::Subject& subject : scan.subjects) {
    const std::string stem = subject.report.spec;
    fs::path file = folder / (stem + ".cpp");
    for (int copy = 2; files.contains(file); ++copy) file = folder / fmt::format("{}_{}.cpp", stem, copy);
    const std::string& text = files[file] = spec_in(folder, scan, subject);
    if (read_file(file).value_or(text) != text)
      throw InputError("--specs {}: {} is there already, and differs. Move it away first.", folder.string(),
                       file.filename().string());
  }
  for (const auto& [file, text] : files) write_file(file, {text});
}

int conclude(const Scan& scan, const Outputs& outputs, const ScanOptions& options) {
  outputs.write(scan);
  // A launcher mixes what the ranks print, and stops them all once one has failed.
  if (options.shard == kShardOfLauncher) {
    print(fmt::format("Shard {} of {} is written, with {}. riffle merge applies the gate.\n", scan.shard->index,
                      scan.shard->count, verdicts::counted(scan.subjects.size(), "subject")));
    return kPassed;
  }
  if (outputs.prints_text()) {
    print(options.format == "markdown"
              ? verdicts::render_markdown(scan)
              : verdicts::render_scan(scan, is_smart_terminal(STDOUT_FILENO) && colour_is_welcome()));
  }
  return scan.failures().empty() ? kPassed : kGateFailed;
}

/// What the shards of one scan have in common, and they must.
void require_same_scan(const Scan& one, const std::string& path, const Scan& first, const std::string& first_path) {
  const auto settings = [](const Scan& scan) {
    return std::tie(scan.only, scan.require_all, scan.limits.max_states, scan.limits.timeout_seconds, scan.command.spec,
                    scan.command.sources, scan.command.build_directory, scan.command.flags, scan.command.withheld);
  };
  const auto files = [](const Scan& scan) { return std::tie(scan.inputs, scan.build_inputs, scan.absent); };
  const char* difference = one.shard->count != first.shard->count                       ? "another number of shards"
                           : settings(one) != settings(first)                           ? "other options"
                           : files(one) != files(first) || one.skipped != first.skipped ? "other sources"
                                                                                        : nullptr;
  if (difference) throw InputError("{}: is of a scan with {} than {}", path, difference, first_path);
}

}  // namespace

int run_scan(extractor::Sources sources, const ScanOptions& options) {
  if (sources.files.empty() && !sources.build_directory) throw InputError("scan needs sources, or a build with -p");
  const std::optional<Scan::Shard> shard = options.shard ? std::optional(shard_of(*options.shard)) : std::nullopt;
  const Outputs outputs = outputs_of(options);
  const std::set<std::string> known = known_findings(options.baseline);
  if (options.specs) make_specs_folder(*options.specs);
  const verdicts::Command command = recorded(sources);
  sources.spec = command.spec;  // The subjects' specs include it by this name.

  Scanner scanner(sources, options);
  Scan scan = scanner.run(shard.value_or(Scan::Shard()));
  // Only a file that riffle did not write is still there. To tell whether it was read may take a compilation.
  if (outputs.have_contents()) outputs.spare(scanner.codebase().footprint().read);
  scan.command = command;
  scan.only = options.only;
  scan.require_all = options.require_all;
  scan.limits = options.limits;
  scan.shard = shard;
  for (const auto& [path, digest] : options.response_files) {
    outputs.spare({path});
    scan.build_inputs[extractor::display_path(path)] = digest;
  }
  for (Scan::Finding& finding : scan.findings) finding.known = known.contains(finding.id);
  if (options.specs) write_specs(scan, *options.specs);
  return conclude(scan, outputs, options);
}

int merge(const std::vector<std::string>& shards, const ScanOptions& options) {
  const Outputs outputs = outputs_of(options);
  Scan whole;
  std::set<std::uint64_t> indexes;
  for (const std::string& path : shards) {
    Scan one = verdicts::read_scan(path);
    for (const auto* files : {&one.inputs, &one.build_inputs}) {
      for (const auto& [input, digest] : *files) outputs.spare({input});
    }
    if (!one.shard) throw InputError("{}: is a whole scan, and no shard", path);
    if (whole.shard) require_same_scan(one, path, whole, shards.front());
    if (!indexes.insert(one.shard->index).second)
      throw InputError("{}: shard {} is given twice", path, one.shard->index);
    if (whole.shard) {
      whole.add(std::move(one));
    } else {
      whole = std::move(one);
    }
  }
  const std::uint64_t count = whole.shard.value().count;
  for (std::uint64_t index = 1; index <= count; ++index) {
    if (!indexes.contains(index)) throw InputError("shard {} of {} is missing", index, count);
  }
  whole.shard.reset();
  whole.settle();
  return conclude(whole, outputs, options);
}

}  // namespace riffle::cli
