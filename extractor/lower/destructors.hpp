// When an object's life may end, as far as the handlers that are given it decide that.
#pragma once

#include "extractor/lower/lowering.hpp"

namespace riffle::extractor {

/// Lets a destructor that is a handler run once for each object, after the handlers that keep that alive. Throws
/// InputError if one of those never ends.
void order_destructors(const Program& program, Objects& objects, model::Model& model);

/// Says of each pre-existing object which handlers keep it alive.
void add_keepers(Lowering& lowering, Objects& objects);

}  // namespace riffle::extractor
