#include "sharing.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <utility>

#include "fiber.hpp"
#include "harness.hpp"
#include "memory.hpp"

namespace native {
namespace {

constexpr std::size_t kWordBytes = 4;

struct Word {
  std::uint32_t locks_missed;
  std::uint16_t threads;
  bool written;
  bool is_step;
};

Word* words;
bool grew;
std::array<const void*, 32> locks;

}  // namespace

void reset_sharing() {
  std::free(words);
  words = static_cast<Word*>(std::calloc(memory_bytes() / kWordBytes + 1, sizeof(Word)));
}

bool record_access(const volatile void* address, std::size_t size, bool writes) {
  const std::size_t offset = offset_of(address);
  if (offset == kNowhere || size == 0) return false;
  if (size > memory_bytes() - offset) fail("crash");
  const std::uint32_t held = running->held_exclusive | (writes ? 0 : running->held_shared);
  bool is_step = false;
  for (std::size_t index = offset / kWordBytes; index <= (offset + size - 1) / kWordBytes; ++index) {
    Word& word = words[index];
    word.locks_missed |= ~held;
    word.threads |= 1U << number_of(*running);
    word.written |= writes;
    if (!word.is_step && word.written && !std::has_single_bit(word.threads) && word.locks_missed == ~0U) {
      word.is_step = grew = true;
    }
    is_step |= word.is_step;
  }
  return is_step;
}

bool sharing_grew() { return std::exchange(grew, false); }

std::uint32_t lock_bit(const void* lock) {
  const auto slot = std::ranges::find_if(locks, [lock](const void* known) { return known == lock || !known; });
  if (slot == locks.end()) return 0;
  *slot = lock;
  return 1U << (slot - locks.begin());
}

void watch(const void* cell) { words[offset_of(cell) / kWordBytes].is_step = true; }

}  // namespace native
