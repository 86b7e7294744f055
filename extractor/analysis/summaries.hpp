// Keeps large code that decides nothing, such as a formatting library, out of the model.
//
// The slice alone cannot drop such code. It may throw, and an exception decides what runs next; it has assertions of
// its own; and both depend on nearly all that it computes. So a first slice is taken that leaves failures aside. A call
// which that slice drops, and which leads to many loops, is then *summarized*: it is not run, and may throw instead.
// Whatever is computed from its results can only decide other failures, so those branches become free choices, and
// the calls under them are summarized too.
//
// The first slice also leaves out locks that guard nothing tracked (idle_locks.hpp). And where the large code is in a
// library of headers, all calls and failures of that library which the slice drops are summarized with it.
//
// Which calls to summarize is a matter of cost, and soundness does not rest on it. The calls stay in the program, and
// the final slice notes every card that still depends on one of them. That is a gap for those cards: as a rule only
// `assertions`. A counterexample that needs a summary to throw is inconclusive.
#pragma once

#include "extractor/analysis/slice.hpp"

namespace riffle::extractor {

/// Rewrites the IR and solves `points_to` again, if there is anything to summarize. `entries` are the handlers', and
/// `callables` the spec's predicates and rows.
void summarize_calls(Program& program, PointsTo& points_to, const Objects& objects, Synthesizer& synthesizer,
                     llvm::ArrayRef<const llvm::Function*> entries, llvm::ArrayRef<llvm::Function*> callables);

/// For points-to sets that ran out of budget: leaves a program that does nothing, and a gap for every card.
void give_up(Program& program, PointsTo& points_to, llvm::ArrayRef<const llvm::Function*> entries);

/// For the summarized calls on which the final slice depends.
std::vector<model::Gap> gaps_of_summaries(const Program& program, const PointsTo& points_to, const Slice& slice);

}  // namespace riffle::extractor
