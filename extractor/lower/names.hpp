// Names for memory, as traces show them.
#pragma once

#include <optional>

#include "extractor/analysis/memory.hpp"

namespace riffle::extractor {

/// The variable or field at a place, if the type of its object is known.
std::optional<model::Field> field_at(const Catalog& catalog, const Memory& memory, const Place& place);
/// Where the members of the object's classes start, but for arrays.
std::vector<Place> members_of(const Catalog& catalog, const Memory& memory, AbstractObjectId object);

/// For the allocations that a field or a variable leads to: a name after that one.
std::map<AbstractObjectId, std::string> names_by_holder(const Catalog& catalog, const PointsTo& points_to,
                                                        const Memory& memory);

}  // namespace riffle::extractor
