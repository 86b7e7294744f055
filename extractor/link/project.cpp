#include "extractor/link/project.hpp"

namespace riffle::extractor {

Project::Project(const Sources& sources, const Commands& commands, const Cache& cache, const Observer& observer)
    : units_(sources, commands, cache, observer) {
  bind_and_select();
  if (starts_with_library_code(units_.spec().declarations)) add_library_code();
}

// The library's code can call more of the user's, such as a comparison in another unit.
void Project::add_library_code() {
  while (units_.add_library_code(units_in_use())) bind_and_select();
  has_library_code_ = true;
}

void Project::bind_and_select() {
  index_.reset();
  index_ = std::make_unique<Index>(units_);
  bindings_ = bind(units_.spec().declarations, index_->catalog());
  selection_ = select(units_, *index_, bindings_);
}

std::vector<std::size_t> Project::units_in_use() const {
  std::vector<std::size_t> places;
  for (std::size_t unit = 0; unit < units_.size(); ++unit) {
    if (units_.command(unit).role == Command::Role::Named || selection_.symbols.contains(unit)) places.push_back(unit);
  }
  return places;
}

}  // namespace riffle::extractor
