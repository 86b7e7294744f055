#pragma once

#include <string>
#include <vector>

namespace riffle::native {

/// Removes from a compiler's flags those that are for the linker, and gives them.
std::vector<std::string> take_link_flags(std::vector<std::string>& flags);

}  // namespace riffle::native
