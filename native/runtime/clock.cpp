#include "clock.hpp"

#include <unistd.h>

#include "client.hpp"

namespace riffle::native {
namespace {

using Nanoseconds = __int128;

constexpr Nanoseconds kSecond = 1'000'000'000;
constexpr Nanoseconds kMicrosecond = 1000;
constexpr clockid_t kClocks = 16;

Nanoseconds origins[kClocks];
Nanoseconds elapsed;

Nanoseconds nanoseconds(const timespec& time) { return time.tv_sec * kSecond + time.tv_nsec; }

timespec as_timespec(Nanoseconds time) {
  return {static_cast<time_t>(time / kSecond), static_cast<long>(time % kSecond)};
}

}  // namespace

void pass_time(const timespec& duration) { elapsed += nanoseconds(duration); }

void pass_time_until(clockid_t clock, const timespec& deadline) {
  timespec now{};
  clock_gettime(clock, &now);
  if (nanoseconds(now) < nanoseconds(deadline)) elapsed += nanoseconds(deadline) - nanoseconds(now);
}

}  // namespace riffle::native

using namespace riffle::native;

int clock_gettime(clockid_t clock, timespec* now) noexcept {
  const int error = RIFFLE_REAL(clock_gettime)(clock, now);
  if (error != 0 || !self || clock < 0 || clock >= kClocks) return error;
  if (origins[clock] == 0) origins[clock] = nanoseconds(*now);
  *now = as_timespec(origins[clock] + (elapsed += kMicrosecond));
  return 0;
}

int nanosleep(const timespec* duration, timespec* left) {
  if (!self) return RIFFLE_REAL(nanosleep)(duration, left);
  pass_time(*duration);
  return 0;
}

int usleep(useconds_t microseconds) {
  const timespec duration = as_timespec(microseconds * kMicrosecond);
  return nanosleep(&duration, nullptr);
}

unsigned sleep(unsigned seconds) {
  const timespec duration = as_timespec(seconds * kSecond);
  return nanosleep(&duration, nullptr);
}
