#include "extractor/codebase.hpp"

#include <llvm/Support/xxhash.h>

#include "extractor/cache/codec.hpp"
#include "extractor/extractor.hpp"
#include "support/digest.hpp"

namespace riffle::extractor {
namespace {

std::optional<std::string> first_part(const std::optional<Cache::Entry>& entry) {
  return entry ? std::optional(entry->parts[0].str()) : std::nullopt;
}

}  // namespace

Codebase::Codebase(Sources sources, Observer observer) {
  std::set<std::filesystem::path> named;
  for (const std::string& file : sources.files) named.insert(std::filesystem::weakly_canonical(file));
  named_ = named.size();
  sources.scans = true;
  extractor_ = std::make_shared<Extractor>(std::move(sources), std::move(observer));
}

std::optional<std::string> Codebase::recall(const std::string& key) const {
  return first_part(extractor_->cache().load({"scan", extractor_->commands().identity(), key}));
}

void Codebase::remember(const std::string& key, const std::string& result) const {
  extractor_->cache().save({"scan", extractor_->commands().identity(), key}, extractor_->project().units().evidence(),
                           {result});
}

std::optional<std::string> Codebase::recall_of_subject(const std::string& key) const {
  return first_part(extractor_->cache().load({"subject", key}));
}

void Codebase::remember_of_subject(const std::string& key, const std::string& result) const {
  extractor_->cache().save({"subject", key}, {}, {result});
}

std::vector<Codebase::Unit> Codebase::units() const {
  const Units& units = extractor_->project().units();
  std::vector<Unit> all;
  for (std::size_t unit = 0; unit < units.size(); ++unit) {
    if (units.command(unit).role == Command::Role::InBuild)
      all.push_back({units.command(unit).shown(), units[unit].header.error});
  }
  return all;
}

Survey Codebase::survey() const {
  const Units& units = extractor_->project().units();
  Survey whole;
  for (std::size_t unit = 0, sources = 0; unit < units.size(); ++unit) {
    if (units.command(unit).role != Command::Role::InBuild) continue;
    Survey one = Survey::of_bytes(units[unit].header.survey);
    if (named_ != 0 && ++sources > named_) {
      std::erase_if(one.classes, [&](const auto& found) { return !whole.classes.contains(found.first); });
      one.globals.clear();
      for (auto& [key, routine] : one.routines)
        std::erase_if(routine.registers, std::mem_fn(&Survey::Registration::is_route));
    }
    whole.merge(std::move(one));
  }
  return whole;
}

spec::Declarations Codebase::facts() const {
  const std::optional<CompiledSpec>& spec = extractor_->project().units().spec();
  return spec ? spec->declarations : spec::Declarations();
}

std::map<std::string, std::string> Codebase::inputs() const {
  const Units& units = extractor_->project().units();
  Digests all;
  for (std::size_t unit = 0; unit < units.size(); ++unit)
    all.insert(units[unit].header.inputs.begin(), units[unit].header.inputs.end());
  return all;
}

Footprint Codebase::footprint() const {
  return extractor_->commands().footprint(inputs(), {}, extractor_->project().units().evidence());
}

bool Codebase::defines(const spec::Declarations& spec, const spec::Handler& handler) const {
  return binds(spec, handler, extractor_->project().catalog());
}

std::string Codebase::adopt(spec::Declarations spec) const {
  Project& project = extractor_->project();
  extractor_->go_on_quietly();
  project.adopt(std::move(spec));
  const Units& units = project.units();
  std::string all = to_bytes(extractor_->commands().assumptions());
  for (std::size_t unit = 0; unit < units.size(); ++unit) {
    const CompiledUnit::Header& header = units[unit].header;
    const auto taken = project.selection().symbols.find(unit);
    if (taken == project.selection().symbols.end() && header.error.empty()) continue;
    all +=
        to_bytes(units.command(unit).identity(), header.error, header.inputs, llvm::xxh3_64bits(units[unit].bitcode()));
    for (const llvm::StringRef symbol : header.error.empty() ? taken->second : std::vector<llvm::StringRef>())
      all += symbol;
  }
  return digest_of(all);
}

Extraction Codebase::extract() const { return extractor_->extract({}); }

}  // namespace riffle::extractor
