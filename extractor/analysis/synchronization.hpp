#pragma once

#include "extractor/analysis/slice.hpp"

namespace riffle::extractor {

/// Under weak memory orders, an atomic access whose value nobody needs can still order others. If the slice has such
/// orders, this adds those accesses, without their values.
void require_synchronization(const Flow& flow, const Memory& memory, const Slice::Functions& running, Slice& slice);

}  // namespace riffle::extractor
