#include "extractor/extract.hpp"

#include <llvm/Support/BuryPointer.h>

#include <algorithm>

#include "extractor/cache/codec.hpp"
#include "extractor/cache/model_codec.hpp"
#include "extractor/pipeline.hpp"

namespace riffle::extractor {
namespace {

/// What an extraction has read, as it is cached beside the model.
struct Files {
  Digests inputs;  // of the units in use
  Digests others;
  std::vector<std::string> units;
};

Files files_of(const Units& units, const std::vector<std::size_t>& in_use) {
  Files files;
  for (const std::size_t unit : in_use) {
    files.inputs.insert(units[unit].header.inputs.begin(), units[unit].header.inputs.end());
    if (units.command(unit).role != Command::Role::Runtime) files.units.push_back(units.command(unit).file);
  }
  for (std::size_t unit = 0; unit < units.size(); ++unit) {
    std::ranges::copy_if(units[unit].header.inputs, std::inserter(files.others, files.others.end()),
                         [&](const auto& input) { return !files.inputs.contains(input.first); });
  }
  return files;
}

}  // namespace

Extraction extract(const Sources& sources, const Observer& observer) {
  const Commands commands(sources);
  const Cache cache(sources.cache_folder);
  const auto finish = [&](model::Model model, Files files, const Evidence& evidence) {
    Footprint footprint = commands.footprint(files.inputs, std::move(files.others), evidence);
    return Extraction{std::move(model), std::move(files.inputs), std::move(files.units), std::move(footprint)};
  };
  const Cache::Key key{"model", commands.identity(), to_bytes(sources.spec_name, sources.slices)};
  if (const auto entry = sources.lists_ir ? std::nullopt : cache.load(key)) {
    Files files;
    from_bytes(entry->parts[1], files.inputs, files.others, files.units);
    return finish(decode_model(entry->parts[0]), std::move(files), entry->evidence);
  }

  auto project = std::make_unique<Project>(sources, commands, cache, observer);
  auto [model, in_use, ir] = build_model(*project, sources);
  std::ranges::copy(commands.assumptions(), std::back_inserter(model.assumptions));
  Files files = files_of(project->units(), in_use);
  const Evidence& evidence = project->units().evidence();
  if (cache.enabled())
    cache.save(key, evidence, {encode_model(model), to_bytes(files.inputs, files.others, files.units)});
  Extraction extraction = finish(std::move(model), std::move(files), evidence);
  extraction.ir = std::move(ir);
  if (sources.exits_soon) llvm::BuryPointer(std::move(project));
  return extraction;
}

}  // namespace riffle::extractor
