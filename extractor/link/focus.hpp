// riffle makes up what it did not see being made: an object behind a pointer, or the target of a callback. In a whole
// build, a std::function<void()> could be any of hundreds of lambdas, and each brings more objects to construct. So
// where the user names sources, made-up values come from those. Bodies, overrides and writes still come from all units.
#pragma once

#include "extractor/bind/bindings.hpp"
#include "extractor/link/index.hpp"

namespace riffle::extractor {

/// Takes the other units' constructors and callbacks out of the catalog, unless no source is named. An object with no
/// constructor has any contents, which is wider. Gives the types of the callbacks, whose loss is an assumption.
std::set<TypeKey> focus_on_named_sources(const Units& units, const Bindings& bindings, Index& index);

/// The same under `scan_rules`. Only the units that define the handlers give constructors, and every callback that
/// riffle makes up is outside code.
void focus_on_subject(const Bindings& bindings, Index& index);

}  // namespace riffle::extractor
