#pragma once

#include "verdicts/report.hpp"

namespace riffle::verdicts {

/// The indexes, in order, of the few steps that tell most of the card's trace: those at fault, and the last before
/// them.
std::vector<std::size_t> key_steps(const Card& card);

}  // namespace riffle::verdicts
