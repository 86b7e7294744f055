#pragma once

#include <vector>

#include "interleave/search/budget.hpp"
#include "interleave/temporal/product.hpp"

namespace riffle::temporal {

/// With no cycle, the run ends after the stem, or nobody who could move does.
struct Lasso {
  std::uint32_t start = 0;
  std::vector<RunGraph::Move> stem;
  std::vector<RunGraph::Move> cycle;
};

/// A shortest way into the region of a FairCycle, and a short way round it that is fair and accepted.
Lasso lasso_through(const Region& region, Product& product, search::Budget& budget);

}  // namespace riffle::temporal
