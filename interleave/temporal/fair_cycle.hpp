// The emptiness check: finds a set of product nodes in which a fair, accepted run can stay for ever.
//
// A run that stays in a strongly connected component can take all of its arcs. So an accepting component will do,
// unless some thread never moves in it although it is always enabled (weak fairness), or has its mutex free somewhere
// (strong fairness). In the second case a fair run may still avoid those states, so they are removed and the rest is
// searched again, as for Streett automata (Emerson and Lei, 1987). The same is done with the iterations of a counted
// loop that the component never enters afresh, since such a loop must end.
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
