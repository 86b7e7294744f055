#pragma once

#include "verdicts/report.hpp"

namespace riffle::verdicts {

/// How a hint about memory orders begins.
inline constexpr std::string_view kUseOrder = "Use memory_order_";

Hint hint_for(const Repair& repair);

}  // namespace riffle::verdicts
