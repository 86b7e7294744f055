// Remedies, and the same as the executor applies them.
#pragma once

#include <vector>

#include "interleave/semantics/semantics.hpp"

namespace riffle::repair {

struct Plan {
  std::vector<Remedy> remedies;
  std::vector<semantics::Patch> patches;
};

inline Location line_of(const Location& at) { return {at.file, at.line}; }

}  // namespace riffle::repair
