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

/// Makes each model when it is asked for, and compiles only if the cache does not have it.
class Extractor : public std::enable_shared_from_this<Extractor> {
 public:
  Extractor(Sources sources, Observer observer)
      : sources_(std::move(sources)),
        observer_(std::move(observer)),
        commands_(sources_),
        cache_(sources_.cache_folder) {}
  Extractor(const Extractor&) = delete;
  Extractor& operator=(const Extractor&) = delete;
  ~Extractor() {
    if (sources_.exits_soon) llvm::BuryPointer(std::move(project_));
  }

  Extraction extract(const model::Raised& raised) {
    if (const auto entry = sources_.lists_ir ? std::nullopt : cache_.load(key("model", raised))) {
      Files files;
      from_bytes(entry->parts[1], files.inputs, files.others, files.units);
      return finish(decode_model(entry->parts[0]), std::move(files), entry->evidence);
    }
    Modelled modelled = build(raised);
    std::ranges::copy(commands_.assumptions(), std::back_inserter(modelled.model.assumptions));
    Files files = files_of(project_->units(), modelled.units);
    const Evidence& evidence = project_->units().evidence();
    if (cache_.enabled())
      cache_.save(key("model", raised), evidence,
                  {encode_model(modelled.model), to_bytes(files.inputs, files.others, files.units)});
    Extraction extraction = finish(std::move(modelled.model), std::move(files), evidence);
    extraction.ir = std::move(modelled.ir);
    return extraction;
  }

  model::Model memory_model(const model::Raised& raised) {
    if (!project_ || project_->raised() != raised) {
      if (const auto entry = cache_.load(key("memory", raised))) return decode_model(entry->parts[0]);
      build(raised);
    }
    model::Model model = build_memory_model(*project_, sources_, guesses_);
    if (cache_.enabled()) cache_.save(key("memory", raised), project_->units().evidence(), {encode_model(model)});
    return model;
  }

 private:
  Cache::Key key(const char* kind, const model::Raised& raised) const {
    return {kind, commands_.identity(), to_bytes(sources_.spec_name, sources_.slices, raised.objects, raised.keys)};
  }

  Modelled build(const model::Raised& raised) {
    // A model must not depend on which were built before it, so units that one of those has changed are not kept.
    if (project_ && !guesses_.library_code) {
      project_->recount(raised);
    } else {
      project_.reset();
      project_ = std::make_unique<Project>(sources_, commands_, cache_, observer_, raised);
    }
    Modelled modelled = build_model(*project_, sources_);
    guesses_ = modelled.guesses;
    return modelled;
  }

  Extraction finish(model::Model model, Files files, const Evidence& evidence) {
    Footprint footprint = commands_.footprint(files.inputs, std::move(files.others), evidence);
    return {.model = std::move(model),
            .inputs = std::move(files.inputs),
            .units = std::move(files.units),
            .footprint = std::move(footprint),
            .memory_model = std::bind_front(&Extractor::memory_model, shared_from_this()),
            .with_counts = std::bind_front(&Extractor::extract, shared_from_this())};
  }

  const Sources sources_;
  const Observer observer_;
  const Commands commands_;
  const Cache cache_;
  std::unique_ptr<Project> project_;
  Guesses guesses_;
};

}  // namespace

Extraction extract(const Sources& sources, const Observer& observer) {
  return std::make_shared<Extractor>(sources, observer)->extract({});
}

}  // namespace riffle::extractor
