#include "extractor/extractor.hpp"

#include <llvm/Support/BuryPointer.h>

#include <algorithm>

#include "extractor/cache/codec.hpp"
#include "extractor/cache/model_codec.hpp"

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

Extractor::Extractor(Sources sources, Observer observer)
    : sources_(std::move(sources)),
      observer_(std::move(observer)),
      commands_(sources_),
      cache_(sources_.cache_folder) {}

Extractor::~Extractor() {
  if (sources_.exits_soon) llvm::BuryPointer(std::move(project_));
}

Project& Extractor::project() {
  if (!project_) project_ = std::make_unique<Project>(sources_, commands_, cache_, observer_, model::Raised());
  return *project_;
}

void Extractor::go_on_quietly() {
  observer_ = {};
  sources_.jobs = 1;
}

Extraction Extractor::extract(const model::Raised& raised) {
  const auto finish = [&](model::Model model, Files files, const Evidence& evidence) -> Extraction {
    Footprint footprint =
        sources_.scans ? Footprint() : commands_.footprint(files.inputs, std::move(files.others), evidence);
    return {.model = std::move(model),
            .inputs = std::move(files.inputs),
            .units = std::move(files.units),
            .footprint = std::move(footprint),
            .other_model = std::bind_front(&Extractor::other_model, shared_from_this()),
            .with_counts = std::bind_front(&Extractor::extract, shared_from_this())};
  };
  const std::optional<Cache::Key> cached = key(model::Scope::Declared, raised);
  if (const auto entry = cached && !sources_.lists_ir ? cache_.load(*cached) : std::nullopt) {
    Files files;
    from_bytes(entry->parts[1], files.inputs, files.others, files.units);
    return finish(decode_model(entry->parts[0]), std::move(files), entry->evidence);
  }
  Modelled modelled = build(raised);
  std::ranges::copy(commands_.assumptions(), std::back_inserter(modelled.model.assumptions));
  Files files = sources_.scans ? Files() : files_of(project_->units(), modelled.units);
  const Evidence& evidence = project_->units().evidence();
  if (cached)
    cache_.save(*cached, evidence, {encode_model(modelled.model), to_bytes(files.inputs, files.others, files.units)});
  Extraction extraction = finish(std::move(modelled.model), std::move(files), evidence);
  extraction.ir = std::move(modelled.ir);
  return extraction;
}

model::Model Extractor::other_model(model::Scope scope, const model::Raised& raised) {
  const std::optional<Cache::Key> cached = key(scope, raised);
  if (!project_ || project_->raised() != raised) {
    if (const auto entry = cached ? cache_.load(*cached) : std::nullopt) return decode_model(entry->parts[0]);
    build(raised);
  }
  model::Model model = build_other_model(*project_, sources_, guesses_, scope);
  if (cached) cache_.save(*cached, project_->units().evidence(), {encode_model(model)});
  return model;
}

std::optional<Cache::Key> Extractor::key(model::Scope scope, const model::Raised& raised) const {
  if (sources_.scans || !cache_.enabled()) return std::nullopt;
  return Cache::Key{"model", commands_.identity(),
                    to_bytes(scope, sources_.spec_name, sources_.slices, raised.objects, raised.keys)};
}

Modelled Extractor::build(const model::Raised& raised) {
  // A model must not depend on which were built before it, so units that one of those has changed are not kept. Under
  // `scan_rules` they are, since a build is large and its models are always made in one order.
  if (project_ && guesses_.library_code && !project_->spec().declarations.scan_rules) project_.reset();
  if (!project_) {
    project_ = std::make_unique<Project>(sources_, commands_, cache_, observer_, raised);
  } else if (project_->raised() != raised) {
    project_->recount(raised);
  }
  Modelled modelled = build_model(*project_, sources_);
  guesses_ = modelled.guesses;
  return modelled;
}

Extraction extract(const Sources& sources, const Observer& observer) {
  return std::make_shared<Extractor>(sources, observer)->extract({});
}

}  // namespace riffle::extractor
