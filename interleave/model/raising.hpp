// Which counts to raise, after a search has met more objects or keys than its model has.
#pragma once

#include <optional>
#include <set>

#include "interleave/model/model.hpp"

namespace riffle::model {

/// The model's counts, raised as its `several-objects` gaps ask. Empty if no larger model would decide more.
std::optional<Raised> raise_counts(const Model& model, const std::set<Gap>& gaps);

/// Such as "2 Account and 3 keys".
std::string describe(const Raised& raised);

}  // namespace riffle::model
