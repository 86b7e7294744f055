// What the spec's `mutex_class` says, written into the catalog as if the code had capability attributes.
#pragma once

#include "extractor/catalog.hpp"
#include "interleave/model/model.hpp"

namespace riffle::extractor {

/// Gives a gap for each name that matches nothing.
std::vector<model::Gap> declare_mutexes(const spec::Declarations& spec, Catalog& catalog);

}  // namespace riffle::extractor
