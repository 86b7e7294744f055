// Learns which plain accesses need to be steps: those to memory that two threads touch, one of them writing, with no
// lock in common. All others commute with whatever the other threads do. The explorer starts again whenever this set
// grows, so its last pass has checked that claim at every access of every schedule.
#pragma once

#include <cstddef>
#include <cstdint>

namespace native {

/// Forgets all accesses.
void reset_sharing();

/// Records an access by the running fiber, and tells whether it is a step.
bool record_access(const volatile void* address, std::size_t size, bool writes);

/// Whether more accesses have become steps since the last call.
bool sharing_grew();

/// The lock's bit in a fiber's sets of held locks. Locks past the 32nd get none, and so protect nothing.
std::uint32_t lock_bit(const void* lock);

}  // namespace native
