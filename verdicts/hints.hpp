#pragma once

#include "verdicts/report.hpp"

namespace riffle::verdicts {

Hint hint_for(const Repair& repair);

}  // namespace riffle::verdicts
