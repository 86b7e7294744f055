// A search that meets more objects or keys than its model has is followed by one of a model with more.
#pragma once

#include <deque>
#include <functional>

#include "verdicts/judge.hpp"

namespace riffle::cli {

struct Rounds {
  std::deque<verdicts::Searched> all;  // each has larger counts than the one before
  std::size_t standing = 0;            // the last that did not run out of budget, or else the first
  /// What ran out in the round after that, if there was one, and with which counts.
  Bound stopped_by = Bound::None;
  model::Raised tried;
};

/// Searches `first`, and then larger models for as long as that can decide more. `extract` may throw
/// search::OutOfBudget.
Rounds search_with_enough(model::Model first, const std::function<model::Model(const model::Raised&)>& extract,
                          const std::function<Findings(const model::Model&)>& search);

/// The cards of the rounds that stand, with the traces that only the others have.
verdicts::Report judge_rounds(const Rounds& declared, const Rounds& memory, const Rounds& outcomes);

}  // namespace riffle::cli
