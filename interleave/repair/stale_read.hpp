#pragma once

#include <optional>
#include <vector>

#include "interleave/findings.hpp"

namespace riffle::repair {

std::optional<StaleRead> find_stale_read(const std::vector<Step>& steps);

}  // namespace riffle::repair
