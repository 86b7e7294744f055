// Makes each model when it is asked for, and compiles only if the cache does not have it.
#pragma once

#include <memory>

#include "extractor/extract.hpp"
#include "extractor/pipeline.hpp"

namespace riffle::extractor {

/// Members throw InputError. A shared_ptr must own it.
class Extractor : public std::enable_shared_from_this<Extractor> {
 public:
  Extractor(Sources sources, Observer observer);
  Extractor(const Extractor&) = delete;
  Extractor& operator=(const Extractor&) = delete;
  ~Extractor();

  Extraction extract(const model::Raised& raised);

  const Commands& commands() const { return commands_; }
  const Cache& cache() const { return cache_; }
  /// Compiles the units, unless that has been done.
  Project& project();
  /// From here on, the observer hears nothing, and the work takes one thread.
  void go_on_quietly();

 private:
  /// Empty for a scan, which keeps its results and not its models.
  std::optional<Cache::Key> key(model::Scope scope, const model::Raised& raised) const;
  Modelled build(const model::Raised& raised);
  model::Model other_model(model::Scope scope, const model::Raised& raised);

  Sources sources_;
  Observer observer_;
  const Commands commands_;
  const Cache cache_;
  std::unique_ptr<Project> project_;
  Guesses guesses_;
};

}  // namespace riffle::extractor
