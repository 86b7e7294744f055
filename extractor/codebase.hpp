// All the sources of a scan, compiled once, for specs that come later.
#pragma once

#include <memory>

#include "extractor/extract.hpp"
#include "extractor/survey/survey.hpp"

namespace riffle::extractor {

class Extractor;

/// Members throw InputError. Each compiles the sources unless that has been done, but for those that say otherwise.
class Codebase {
 public:
  struct Unit {
    std::string path;
    std::string error;  // why it does not compile
  };

  /// Compiles nothing.
  Codebase(Sources sources, Observer observer);

  /// The cache, for results that depend on all the sources and on `key`. `recall` compiles nothing.
  std::optional<std::string> recall(const std::string& key) const;
  void remember(const std::string& key, const std::string& result) const;

  std::vector<Unit> units() const;
  /// The classes and globals are only those that the named sources see, if there are any.
  Survey survey() const;
  /// The spec that the sources name as their facts, or an empty one.
  spec::Declarations facts() const;
  /// Of all the units.
  std::map<std::string, std::string> inputs() const;
  Footprint footprint() const;

  bool defines(const spec::Declarations& spec, const spec::Handler& handler) const;
  /// Only one spec can ever be adopted, so a scan does that in a process of its own. Gives a digest of all the code
  /// that the spec can concern.
  std::string adopt(spec::Declarations spec) const;
  Extraction extract() const;
  /// The cache, for results that depend on `key` alone.
  std::optional<std::string> recall_of_subject(const std::string& key) const;
  void remember_of_subject(const std::string& key, const std::string& result) const;

 private:
  std::size_t named_;
  std::shared_ptr<Extractor> extractor_;
};

}  // namespace riffle::extractor
