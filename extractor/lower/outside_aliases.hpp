// A made-up pointer leads to a new object, unless its class has pre-existing ones. The real one could lead to an object
// that other code also reaches, so this is an assumption wherever the handlers write that object or depend on it.
#pragma once

#include "extractor/lower/lowering.hpp"

namespace riffle::extractor {

/// One for each such object, at the first line that uses it.
void list_outside_aliases(Lowering& lowering, const Slice::Functions& running, std::set<std::string>& assumptions);

}  // namespace riffle::extractor
