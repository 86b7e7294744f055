#include "interleave/search/budget.hpp"

#include <unistd.h>

#include <fstream>

namespace riffle::search {

std::uint64_t resident_bytes() {
  std::uint64_t total = 0;
  std::uint64_t resident = 0;
  std::ifstream("/proc/self/statm") >> total >> resident;
  return resident * sysconf(_SC_PAGESIZE);
}

void Budget::check() {
  if (interrupted && *interrupted) throw OutOfBudget(Bound::Interrupt);
  const Clock::time_point now = Clock::now();
  if (now >= deadline) throw OutOfBudget(Bound::Time);
  if (now < next_tick) return;
  next_tick = now + std::chrono::milliseconds(10);
  reserve(0);
  if (tick) tick();
}

std::function<void()> Budget::guard() const {
  Budget quiet = *this;
  quiet.tick = nullptr;
  return [quiet]() mutable { quiet.check(); };
}

bool Budget::allows(std::uint64_t bytes) const {
  return max_bytes == std::numeric_limits<std::uint64_t>::max() || resident_bytes() + bytes <= max_bytes;
}

void Budget::reserve(std::uint64_t bytes) const {
  if (!allows(bytes)) throw OutOfBudget(Bound::Memory);
}

}  // namespace riffle::search
