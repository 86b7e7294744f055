// Records the conversions of conversions.hpp.
#pragma once

#include "extractor/frontend/origin.hpp"

namespace riffle::extractor {

/// Looks at the one node, and not at its children. `usage` is that of the code around it.
void note_conversions(const clang::Stmt* node, const Origins& origins, Usage& usage, Catalog& catalog);

}  // namespace riffle::extractor
