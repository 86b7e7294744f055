#pragma once

#include "extractor/lower/lowering.hpp"

namespace riffle::extractor {

/// The slice drops writes to memory that the model does not hold, and points-to analysis takes all of that memory as
/// one object. So whether a string there can change between two reads is decided once, for the whole program.
model::OutsideText classify_outside_text(Lowering& lowering);

}  // namespace riffle::extractor
