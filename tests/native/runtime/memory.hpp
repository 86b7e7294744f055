// All that a run can change: the library's globals, and each fiber's record, stack and heap. A state is these bytes.
#pragma once

#include <cstddef>
#include <string>

namespace native {

inline constexpr std::size_t kStackBytes = 128 << 10;
inline constexpr std::size_t kNowhere = -1;

/// Loads the library, and takes its writable data as the globals. Null if it cannot be loaded.
void* load_library(const char* path);

/// From here on, only fibers allocate inside the state.
void end_set_up();

std::byte* stack_top(int fiber);

/// A number below `memory_bytes()` for each address in the state, and `kNowhere` for any other.
std::size_t offset_of(const volatile void* address);
std::size_t memory_bytes();

void save_state(std::string& bytes);
void restore_state(const std::string& bytes);

}  // namespace native
