// The user's code, compiled and indexed, with a spec bound to it.
#pragma once

#include <memory>

#include "extractor/link/selection.hpp"

namespace riffle::extractor {

/// Members throw InputError.
class Project {
 public:
  Project(const Sources& sources, const Commands& commands, const Cache& cache, const Observer& observer,
          model::Raised raised);

  /// For a scan, whose sources have no spec: binds this one. Only one can ever be bound.
  void adopt(spec::Declarations spec);
  /// Gives these units the standard library's own code for containers. False if they have it already. Otherwise, what
  /// the other members have returned is no longer valid.
  bool add_library_code(const std::vector<std::size_t>& units);
  /// Binds the spec anew, with these counts. What the other members have returned is no longer valid.
  void recount(model::Raised raised);

  const model::Raised& raised() const { return raised_; }
  const CompiledSpec& spec() const { return spec_; }
  const Units& units() const { return units_; }
  const Index& index() const { return *index_; }
  const Catalog& catalog() const { return index_->catalog(); }
  const Bindings& bindings() const { return bindings_; }
  const Selection& selection() const { return selection_; }
  /// Whether a made-up callback could have had more targets, in units that the user did not name.
  bool narrows_callbacks() const { return narrows_callbacks_; }
  /// The units that the user named, and those that these symbols are taken from.
  std::vector<std::size_t> units_of(const std::set<std::string>& symbols) const;

 private:
  void build_index();
  void bind_and_select();

  Units units_;
  CompiledSpec spec_;
  model::Raised raised_;
  std::unique_ptr<Index> index_;
  std::set<TypeKey> narrowed_;  // the types of the callbacks that focusing has taken out of the index
  Bindings bindings_;
  Selection selection_;
  bool narrows_callbacks_ = false;
};

}  // namespace riffle::extractor
