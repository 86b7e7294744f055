// A build has many programs, and each may have its own `main`, test double or class of one name. The first counts, and
// the output names each such choice that the analysis rests on.
#pragma once

#include "extractor/link/project.hpp"

namespace riffle::extractor {

/// A sentence each. `analysed` are symbols.
std::set<std::string> choices_among_rivals(const Project& project, const std::set<std::string>& analysed);

}  // namespace riffle::extractor
