#pragma once

#include "interleave/findings.hpp"

namespace riffle::checks {

/// After a finished search: a `vacuous` gap for each assumption that has dropped every run of some thread.
std::vector<model::Gap> find_dropped_threads(const model::Model& model, const Observations& observed);

}  // namespace riffle::checks
