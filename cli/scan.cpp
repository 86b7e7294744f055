#include <llvm/Support/Process.h>
#include <unistd.h>

#include <filesystem>

#include "cli/output_file.hpp"
#include "cli/saved.hpp"
#include "cli/scanner.hpp"
#include "support/files.hpp"
#include "verdicts/artifact.hpp"
#include "verdicts/artifact_reader.hpp"
#include "verdicts/scan_text.hpp"

namespace riffle::cli {
namespace {

namespace fs = std::filesystem;
using verdicts::Scan;

Scan::Shard shard_of(const std::string& given) {
  Scan::Shard shard;
  if (given == "mpi") {
    const auto rank = llvm::sys::Process::GetEnv("OMPI_COMM_WORLD_RANK");
    const auto size = llvm::sys::Process::GetEnv("OMPI_COMM_WORLD_SIZE");
    if (!rank || !size || llvm::StringRef(*rank).getAsInteger(10, shard.index))
      throw InputError("--shard mpi: this process has no rank. Start it with mpirun.");
    return shard_of(fmt::format("{}/{}", shard.index + 1, *size));
  }
  const auto [index, count] = llvm::StringRef(given).split('/');
  if (index.getAsInteger(10, shard.index) || count.getAsInteger(10, shard.count) || shard.index < 1 ||
      shard.index > shard.count)
    throw InputError("--shard {}: must be K/N, with K from 1 to N, or mpi", given);
  return shard;
}

void write_specs(const Scan& scan, const fs::path& folder) {
  if (std::error_code error; !fs::create_directories(folder, error) && error)
    throw InputError("--specs {}: {}", folder.string(), error.message());
  std::map<fs::path, std::string> files;
  for (const Scan::Subject& subject : scan.subjects) {
    const std::string stem = subject.report.spec;
    fs::path file = folder / (stem + ".cpp");
    for (int copy = 2; files.contains(file); ++copy) file = folder / fmt::format("{}_{}.cpp", stem, copy);
    std::string& text = files[file] = subject.spec;
    if (const std::string& facts = scan.command.spec; !facts.empty())
      text.replace(text.find('"' + facts + '"') + 1, facts.size(), fs::proximate(facts, folder).string());
    if (read_file(file).value_or(text) != text)
      throw InputError("--specs {}: {} is there already, and differs. Move it away first.", folder.string(),
                       file.filename().string());
  }
  for (const auto& [file, text] : files) write_file(file, {text});
}

class Outputs {
 public:
  explicit Outputs(const ScanOptions& options) : options_(options) {
    if (options.output) artifact_.emplace("--output", *options.output);
  }

  int write(const Scan& scan) const {
    std::set<std::string> inputs;
    for (const auto* files : {&scan.inputs, &scan.build_inputs}) {
      for (const auto& [path, digest] : *files) inputs.insert(path);
    }
    if (artifact_) artifact_->spare(inputs);
    if (artifact_) artifact_->write(verdicts::dump(verdicts::artifact(scan)));
    if (!artifact_ || !artifact_->is_standard_output())
      print(verdicts::render_scan(scan, is_smart_terminal(STDOUT_FILENO) && colour_is_welcome()));
    return scan.failures().empty() ? kPassed : kGateFailed;
  }

 private:
  const ScanOptions& options_;
  std::optional<OutputFile> artifact_;
};

/// What all the shards of one scan have in common.
verdicts::Json frame_of(Scan scan) {
  scan.subjects.clear();
  scan.findings.clear();
  scan.shard->index = 1;
  return verdicts::artifact(scan);
}

}  // namespace

int run_scan(const extractor::Sources& sources, const ScanOptions& options) {
  if (sources.files.empty() && !sources.build_directory) throw InputError("scan needs sources, or a build with -p");
  const std::optional<Scan::Shard> shard = options.shard ? std::optional(shard_of(*options.shard)) : std::nullopt;
  std::set<std::string> known;
  for (const Scan::Finding& finding :
       options.baseline ? verdicts::read_scan(*options.baseline).findings : std::vector<Scan::Finding>())
    known.insert(finding.id);
  const Outputs outputs(options);

  Scan scan = Scanner(sources, options).run(shard.value_or(Scan::Shard()));
  scan.command = recorded(sources);
  scan.only = options.only;
  scan.require_all = options.require_all;
  scan.limits = options.limits;
  scan.shard = shard;
  for (const auto& [path, digest] : options.response_files) scan.build_inputs[extractor::display_path(path)] = digest;
  for (Scan::Finding& finding : scan.findings) finding.known = known.contains(finding.id);
  if (options.specs) write_specs(scan, *options.specs);
  return outputs.write(scan);
}

int merge(const std::vector<std::string>& shards, const ScanOptions& options) {
  const Outputs outputs(options);
  std::optional<Scan> whole;
  std::set<std::uint64_t> indexes;
  for (const std::string& path : shards) {
    Scan one = verdicts::read_scan(path);
    if (!one.shard) throw InputError("{}: is a whole scan, and no shard", path);
    if (whole && frame_of(one) != frame_of(*whole))
      throw InputError("{}: is of other sources or options than {}", path, shards.front());
    if (!indexes.insert(one.shard->index).second)
      throw InputError("{}: shard {} is given twice", path, one.shard->index);
    whole ? whole->add(std::move(one)) : static_cast<void>(whole = std::move(one));
  }
  for (std::uint64_t index = 1; index <= whole.value().shard->count; ++index) {
    if (!indexes.contains(index)) throw InputError("shard {} of {} is missing", index, whole->shard->count);
  }
  whole->shard.reset();
  whole->settle();
  return outputs.write(*whole);
}

}  // namespace riffle::cli
