// Who runs each of Asio's contexts, which decides whether one that set-up code makes has a queue of its own. See
// library/models/asio.hpp.
#pragma once

#include "extractor/analysis/slice.hpp"
#include "extractor/prepare/synthesizer.hpp"

namespace riffle::extractor {

/// Answers each `__riffle_who_runs` from the calls of `__riffle_runs_context` that handlers can reach.
void find_runners_of_contexts(const Program& program, const PointsTo& points_to, const Slice::Functions& running);
/// Tasks and the turns of Asio's coroutines really share a few threads, and riffle gives each a new one.
std::vector<model::Gap> gaps_of_shared_threads(const Program& program, const PointsTo& points_to, const Flow& flow,
                                               const Slice::Functions& running, const Slice& slice);
/// Code with no body that is handed an io_context may run it. Does nothing for any other type.
void hand_context(Builder& builder, llvm::Value* address, const Type& type);

}  // namespace riffle::extractor
