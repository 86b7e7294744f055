// What limits a model's verdicts whatever the search meets: its standing gaps, and its assumptions.
#pragma once

#include "extractor/lower/lowering.hpp"

namespace riffle::extractor {

/// `entries` has one for each handler, null where it is not defined.
void add_unwritten_rows(const Analysis& analysis, llvm::ArrayRef<llvm::Function*> entries, model::Model& model);
/// `reached` is the user's functions that handlers call.
void add_gaps_of_cells(const Analysis& analysis, const Writers& writers, model::Model& model);
/// Once all is lowered.
void list_assumptions(Lowering& lowering, const Slice::Functions& running, model::Model& model);

}  // namespace riffle::extractor
