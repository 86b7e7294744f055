// The targets that a std::function may have where riffle did not see it being set. See models/callables.hpp.
#pragma once

#include "extractor/catalog.hpp"

namespace riffle::extractor {

/// Whether the function makes such a target. Its `result` is then the type of target, which stands for the signature,
/// and its `type` is that of the callable.
inline bool is_candidate(const Function& function) { return function.name == "__riffle::candidate"; }

}  // namespace riffle::extractor
