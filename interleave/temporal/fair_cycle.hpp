// Finds a set of product nodes in which a fair, accepted run can stay for ever.
//
// A run that stays in a strongly connected component can take all of its arcs. So the component will do unless some
// thread never moves in it, and is either always able to, or is offered its mutex somewhere. In the second case, a fair
// run may still stay in what is left without those offers. Likewise without the rounds of a counted loop that
// is never entered there.
#pragma once

#include <vector>

#include "interleave/search/budget.hpp"
#include "interleave/temporal/product.hpp"

namespace riffle::temporal {

struct FairCycle {
  Region region;  // without nodes if there is none
  std::uint64_t product_size = 0;
};

/// Of several, one that is not doubtful, and then one near the start.
FairCycle find_fair_cycle(Product& product, search::Budget& budget);

}  // namespace riffle::temporal
