#pragma once

#include "extractor/catalog.hpp"

namespace riffle::extractor {

/// The symbols of the user's methods that a virtual call on a library's class can lead to. None for any other type.
std::vector<std::string> overrides_of_library_class(const Catalog& catalog, const TypeKey& key);

}  // namespace riffle::extractor
