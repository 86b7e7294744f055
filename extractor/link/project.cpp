#include "extractor/link/project.hpp"

#include "extractor/bind/mutexes.hpp"
#include "extractor/link/focus.hpp"
#include "support/error.hpp"

namespace riffle::extractor {

Project::Project(const Sources& sources, const Commands& commands, const Cache& cache, const Observer& observer,
                 model::Raised raised)
    : units_(sources, commands, cache, observer), raised_(std::move(raised)) {
  build_index();
  if (sources.scans) return;
  spec_ = units_.spec().value();
  const spec::Declarations& spec = spec_.declarations;
  if (spec.handlers.empty()) throw InputError("{}: spec '{}' has no handler", spec.at.str(), spec.name);
  bind_and_select();
}

void Project::adopt(spec::Declarations spec) {
  spec_ = {std::move(spec)};
  bind_and_select();
}

void Project::recount(model::Raised raised) {
  raised_ = std::move(raised);
  bind_and_select();
}

bool Project::add_library_code(const std::vector<std::size_t>& units) {
  if (!units_.add_library_code(units)) return false;
  build_index();
  bind_and_select();
  return true;
}

void Project::build_index() {
  index_.reset();
  index_ = std::make_unique<Index>(units_);
}

void Project::bind_and_select() {
  const spec::Declarations& spec = spec_.declarations;
  const std::vector<model::Gap> unmatched = declare_mutexes(spec, index_->catalog());
  bindings_ = bind(spec, index_->catalog(), raised_);
  bindings_.gaps.insert(bindings_.gaps.end(), unmatched.begin(), unmatched.end());
  if (spec.scan_rules) {
    focus_on_subject(bindings_, *index_);
    bindings_.locks_by_name = guess_mutexes(index_->catalog());
  } else {
    narrowed_.merge(focus_on_named_sources(units_, bindings_, *index_));
  }
  selection_ = select(units_, *index_, spec_, bindings_);
  narrows_callbacks_ =
      std::ranges::any_of(narrowed_, [&](const TypeKey& key) { return selection_.types.contains(key); });
}

std::vector<std::size_t> Project::units_of(const std::set<std::string>& symbols) const {
  std::set<std::size_t> places;
  for (std::size_t unit = 0; unit < units_.size(); ++unit) {
    if (units_.command(unit).role != Command::Role::InBuild) places.insert(unit);
  }
  for (const auto& [unit, taken] : selection_.symbols) {
    const auto counts = [&](llvm::StringRef symbol) {
      return symbols.contains(symbol.str()) && index_->find(symbol)->linkage != Linkage::Undefined;
    };
    if (std::ranges::any_of(taken, counts)) places.insert(unit);
  }
  return {places.begin(), places.end()};
}

}  // namespace riffle::extractor
