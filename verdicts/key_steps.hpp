#pragma once

#include "verdicts/report.hpp"

namespace riffle::verdicts {

/// The indexes, in order, of the few steps that tell most of the card's trace: those at fault, and the last before
/// them.
std::vector<std::size_t> key_steps(const Card& card);

/// The same for a longer telling: all of a short trace, and of a long one the steps that explain its fault.
std::vector<std::size_t> explaining_steps(const Card& card);

inline constexpr const char* kTracesAreShortened =
    "Traces are shortened. For all steps, add --output FILE and run riffle explain FILE.";

}  // namespace riffle::verdicts
