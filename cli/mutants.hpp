// `--mutate`: checks a spec again with one safeguard taken away at a time.
#pragma once

#include "cli/searches.hpp"

namespace riffle::cli {

class Mutator {
 public:
  /// From now on the extraction keeps each model that it makes, so that no mutant has to wait for it again.
  explicit Mutator(extractor::Extraction& extraction);

  /// `plain` is the report of the code as it is.
  std::vector<verdicts::Mutant> run(const verdicts::Report& plain, const Searches& searches) const;

 private:
  class Models;

  verdicts::Report check(const model::Safeguard& safeguard, const model::Raised& raised,
                         const Searches& searches) const;
  verdicts::Mutant judge(const model::Safeguard& safeguard, const verdicts::Report& plain, Searches searches) const;

  std::shared_ptr<Models> models_;
};

}  // namespace riffle::cli
