// What the names in a spec's formulas stand for.
#pragma once

#include "spec/declarations.hpp"

namespace riffle::spec {

/// Checks the property's formulas, and gives a temporal one its atoms and its cells. Throws InputError.
void bind_formulas(const Declarations& spec, Property& property);

}  // namespace riffle::spec
