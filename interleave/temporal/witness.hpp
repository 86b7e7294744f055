#pragma once

#include "interleave/search/recorder.hpp"
#include "interleave/temporal/lasso.hpp"

namespace riffle::temporal {

/// Replays the lasso against the semantics, and what it shows against the evaluator. Empty unless it is a fair run that
/// the subject's formula is false of.
std::optional<Witness> witness_of(const Lasso& lasso, const semantics::Assignments& initial, int subject,
                                  semantics::Semantics& semantics);

}  // namespace riffle::temporal
