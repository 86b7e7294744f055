#pragma once

#include <cstddef>

#include "history.hpp"

namespace native {

/// To be called just before a plain access or a death. Lets other fibers go first where that could matter.
void before_access(const volatile void* address, std::size_t size, Access access, bool on_structure = false);

}  // namespace native
