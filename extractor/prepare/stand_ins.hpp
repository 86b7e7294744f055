// The functions that a spec names in `store` and `spawns`. Their models in library/models/stand_ins.hpp deal
// with C++ types; the operation on the store itself is written here.
#pragma once

#include "extractor/prepare/synthesizer.hpp"

namespace riffle::extractor {

void write_stand_in(Program& program, Synthesizer& synthesizer, Builder& builder, llvm::Function& function);

/// How many rows of a store are modelled; 0 for any other cell.
int rows_of_store(const Program& program, int cell);

}  // namespace riffle::extractor
