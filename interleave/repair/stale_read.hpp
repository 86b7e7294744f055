#pragma once

#include <optional>
#include <vector>

#include "interleave/findings.hpp"

namespace riffle::repair {

std::optional<StaleRead> find_stale_read(const std::vector<Step>& steps);

/// For `serializable`: another call writes a location between one call's access to it and that call's next access to it
/// or next write.
std::optional<StaleRead> find_overtaken_access(const std::vector<Step>& steps);

}  // namespace riffle::repair
