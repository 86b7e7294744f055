// What a search exercised, and what it did not.
#pragma once

#include "verdicts/report.hpp"

namespace riffle::verdicts {

/// `cards` are the judged ones.
Coverage coverage_of(const model::Model& model, const Findings& findings, const std::vector<Card>& cards);

}  // namespace riffle::verdicts
