#include "clock.hpp"

#include <sys/time.h>
#include <unistd.h>

#include "client.hpp"

namespace riffle::native {
namespace {

using Nanoseconds = __int128;

constexpr Nanoseconds kSecond = 1'000'000'000;
constexpr Nanoseconds kMicrosecond = 1000;
constexpr clockid_t kClocks = 16;

struct Origin {
  bool set;
  Nanoseconds time;
};

Origin origins[kClocks];
Nanoseconds elapsed;

Nanoseconds nanoseconds(const timespec& time) { return time.tv_sec * kSecond + time.tv_nsec; }

timespec as_timespec(Nanoseconds time) {
  return {static_cast<time_t>(time / kSecond), static_cast<long>(time % kSecond)};
}

Nanoseconds reading_of(clockid_t clock) {
  if (clock < 0 || clock >= kClocks || !origins[clock].set) {
    timespec real{};
    RIFFLE_REAL(clock_gettime)(clock, &real);
    if (clock < 0 || clock >= kClocks) return nanoseconds(real);
    origins[clock] = {true, nanoseconds(real)};
  }
  return origins[clock].time + (elapsed += kMicrosecond);
}

/// Where the trace has a reading, which counts in `unit`, the clock is set to that.
Nanoseconds read_as_traced(clockid_t clock, Nanoseconds unit) {
  const int64_t traced = report(Kind::Time);
  if (traced < 0) return reading_of(clock);
  origins[clock] = {true, traced * unit - elapsed};
  return traced * unit;
}

}  // namespace

void pass_time(const timespec& duration) { elapsed += nanoseconds(duration); }

void pass_time_until(clockid_t clock, const timespec& deadline) {
  if (const Nanoseconds now = reading_of(clock); now < nanoseconds(deadline)) elapsed += nanoseconds(deadline) - now;
}

}  // namespace riffle::native

using namespace riffle::native;

int clock_gettime(clockid_t clock, timespec* now) noexcept {
  const int error = RIFFLE_REAL(clock_gettime)(clock, now);
  if (error == 0 && self && clock >= 0 && clock < kClocks) *now = as_timespec(read_as_traced(clock, 1));
  return error;
}

int timespec_get(timespec* now, int base) noexcept {
  return base == TIME_UTC && clock_gettime(CLOCK_REALTIME, now) == 0 ? base : 0;
}

int gettimeofday(timeval* now, void* zone) noexcept {
  if (!self) return RIFFLE_REAL(gettimeofday)(now, zone);
  const timespec exact = as_timespec(read_as_traced(CLOCK_REALTIME, 1));
  *now = {exact.tv_sec, static_cast<suseconds_t>(exact.tv_nsec / kMicrosecond)};
  return 0;
}

time_t time(time_t* copy) noexcept {
  if (!self) return RIFFLE_REAL(time)(copy);
  const time_t now = as_timespec(read_as_traced(CLOCK_REALTIME, kSecond)).tv_sec;
  if (copy) *copy = now;
  return now;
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
