#pragma once

#include <cstddef>

namespace native {

/// Takes every move of every fiber from every state that the present one leads to, and gives the number of states.
/// Reports `deadlock`, what was passed to `fail`, and `too-large` if it stops at `max_states`.
std::size_t explore(std::size_t max_states);

}  // namespace native
