// What a sleep, or a wait that has timed out, says about the clocks. prepare/clocks.cpp has the functions that read
// them.
#pragma once
#pragma clang system_header

#include "base.hpp"

extern "C" {
long __riffle_time(int clock) noexcept;
void __riffle_elapse(int clock, long since, long span) noexcept;
}

namespace __riffle {

enum Clock { kSteadyClock, kWallClock, kWallSeconds };
constexpr long kSecond = 1000000000;

/// Rounded down. A span that is too long for a word wraps to a shorter one, which only allows more.
template <class Duration>
long nanoseconds_in(const Duration& span) {
  using Period = typename Duration::period;
  if constexpr (__is_floating_point(typename Duration::rep)) {
    return static_cast<long>(static_cast<double>(span.count()) * Period::num * kSecond / Period::den);
  } else if constexpr (!__is_integral(typename Duration::rep)) {
    return 0;
  } else {
    if (span.count() <= 0) return 0;
    const unsigned long ticks = static_cast<unsigned long>(span.count()) * Period::num;
    return static_cast<long>(kSecond % Period::den == 0 ? ticks * (kSecond / Period::den)
                                                        : ticks * kSecond / Period::den);
  }
}

/// A model cannot include <chrono> to name its clocks.
template <class C>
constexpr bool is_clock(const char* signature) {
  return __builtin_strcmp(__PRETTY_FUNCTION__, signature) == 0;
}

RIFFLE_DETECT(kTimePoint, typename T::clock);

/// Made when a wait with a time limit begins.
struct Timer {
  void run_out_after(long span) const {
    __riffle_elapse(kSteadyClock, steady, span);
    __riffle_elapse(kWallClock, wall, span);
    __riffle_elapse(kWallSeconds, seconds, span / kSecond);
  }

  template <class Limit>
  void run_out(const Limit& limit) const {
    if constexpr (!kTimePoint<Limit>) {
      run_out_after(nanoseconds_in(limit));
    } else if constexpr (is_clock<typename Limit::clock>(
                             "bool __riffle::is_clock(const char *) [C = std::chrono::steady_clock]")) {
      __riffle_elapse(kSteadyClock, 0, nanoseconds_in(limit.time_since_epoch()));
    } else if constexpr (is_clock<typename Limit::clock>(
                             "bool __riffle::is_clock(const char *) [C = std::chrono::system_clock]")) {
      __riffle_elapse(kWallClock, 0, nanoseconds_in(limit.time_since_epoch()));
    }
  }

  /// Gives `succeeded`, which is false if the wait has timed out.
  template <class Limit>
  bool unless(bool succeeded, const Limit& limit) const {
    if (!succeeded) run_out(limit);
    return succeeded;
  }

  long steady = __riffle_time(kSteadyClock);
  long wall = __riffle_time(kWallClock);
  long seconds = __riffle_time(kWallSeconds);
};

namespace functions {
struct sleep_for {
  RIFFLE_MODEL(class Limit)(Result<R>, const Limit& limit) { Timer().run_out(limit); }
};
using sleep_until = sleep_for;
}  // namespace functions

}  // namespace __riffle
