// A run's assumptions, for people.
#pragma once

#include <string>
#include <vector>

namespace riffle::verdicts {

/// One paragraph for all that differ only in their line or in what they speak of. Those that are likeliest to hide a
/// fault come first, and the spec's own word last.
std::vector<std::string> grouped_assumptions(const std::vector<std::string>& assumptions);

}  // namespace riffle::verdicts
