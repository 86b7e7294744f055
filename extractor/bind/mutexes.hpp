// What the spec's `mutex_class` says, written into the catalog as if the code had capability attributes.
#pragma once

#include "extractor/catalog.hpp"
#include "interleave/model/model.hpp"

namespace riffle::extractor {

/// Gives a gap for each name that matches nothing.
std::vector<model::Gap> declare_mutexes(const spec::Declarations& spec, Catalog& catalog);

/// The same for a scan, which has no spec to ask: a method with no body is taken at its name, if its class is a lock.
/// Gives their symbols.
std::set<std::string> guess_mutexes(Catalog& catalog);

}  // namespace riffle::extractor
