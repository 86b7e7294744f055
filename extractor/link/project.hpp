// The user's code, compiled and indexed, with a spec bound to it.
#pragma once

#include <memory>

#include "extractor/link/selection.hpp"

namespace riffle::extractor {

/// Members throw InputError.
class Project {
 public:
  Project(const Sources& sources, const Commands& commands, const Cache& cache, const Observer& observer);

  /// Gives the selected units the standard library's own code for containers. What the other members have returned is
  /// then no longer valid.
  void add_library_code();
  bool has_library_code() const { return has_library_code_; }

  const Units& units() const { return units_; }
  const Catalog& catalog() const { return index_->catalog(); }
  const Bindings& bindings() const { return bindings_; }
  const Selection& selection() const { return selection_; }
  /// The units that the user named or that code is taken from.
  std::vector<std::size_t> units_in_use() const;

 private:
  void bind_and_select();

  Units units_;
  std::unique_ptr<Index> index_;
  Bindings bindings_;
  Selection selection_;
  bool has_library_code_ = false;
};

}  // namespace riffle::extractor
