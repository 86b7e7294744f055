#pragma once

#include "extractor/catalog.hpp"

namespace riffle::extractor {

/// Beside a class that declares `mutable` members, the catalog has a record of only those, under this key.
inline TypeKey mutable_members_of(const TypeKey& key) { return key + " mutable"; }

}  // namespace riffle::extractor
