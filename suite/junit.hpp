#pragma once

#include <span>

#include "suite/suite.hpp"

namespace riffle::suite {

/// A test suite for each spec. A case with other verdicts than expected is a failure, and one with none an error.
std::string render_junit(std::span<const Result> results);

}  // namespace riffle::suite
