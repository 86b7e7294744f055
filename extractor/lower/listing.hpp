#pragma once

#include <string>

#include "extractor/analysis/slice.hpp"
#include "extractor/program.hpp"

namespace riffle::extractor {

/// The prepared IR of the functions that handlers run, with what each instruction of the slice can decide. It strips
/// their debug information, so lowering must come first.
std::string list_sliced_ir(const Program& program, const Slice::Functions& running, const Slice& slice);

}  // namespace riffle::extractor
