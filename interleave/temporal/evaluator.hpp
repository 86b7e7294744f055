// What a formula means, straight from the definitions. It shares nothing with the automaton, so that it can check it.
#pragma once

#include <span>

#include "interleave/temporal/letter.hpp"
#include "spec/formula.hpp"

namespace riffle::temporal {

/// On the word that goes through `letters` and then round those from `loop_start` on, for ever.
bool is_true_of(const spec::Formula& formula, const Alphabet& alphabet, std::span<const Letter> letters,
                std::size_t loop_start);

}  // namespace riffle::temporal
