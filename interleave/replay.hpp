// Whether a saved trace is still a run of a model, and still shows what it showed.
#pragma once

#include <span>

#include "interleave/findings.hpp"
#include "interleave/search/budget.hpp"

namespace riffle {

struct Replayed {
  bool reproduces = false;
  /// Otherwise, the first step that the model cannot take, or the number of steps if it takes all to no effect.
  std::size_t diverges_at = 0;
  std::vector<Step> instead;  // what that step's thread can do there
};

/// Steps are compared by who does what to which cell, and by its values; lines may have moved. Their `handler` counts
/// in the model's spec. Throws search::OutOfBudget if there are too many ways to try.
Replayed replay(const model::Model& model, const Concern& concern, std::span<const Step> steps);

/// Whether the trace is a run for the solver too. False if that gives up, or the budget runs out.
bool confirms(const model::Model& model, const Concern& concern, const Witness& witness, bool atomic_steps,
              const search::Budget& budget);

}  // namespace riffle
