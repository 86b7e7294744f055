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

enum Clock { kSteadyClock, kWallClock, kWallSeconds, kRawClock, kBootClock, kCoarseSteadyClock, kCoarseWallClock };
constexpr long kSecond = 1000000000;
/// How far a coarse clock may lag: the longest tick of Linux.
constexpr long kTick = kSecond / 100;

/// A reading in nanoseconds, for a library's own clocks. The extractor defines these.
long steady_now() noexcept;
long wall_now() noexcept;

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

RIFFLE_DETECT(kTimePoint, typename T::clock);

/// libstdc++ adds a span to the clock's reading. If that overflows, the deadline has passed already.
template <class Limit>
bool overflows_deadline(const Limit& limit) {
#ifndef _LIBCPP_VERSION
  if constexpr (!kTimePoint<Limit>) return nanoseconds_in(limit) > 1L << 62;
#endif
  return false;
}

/// Only then can a program read the clocks after kWallSeconds.
#define RIFFLE_NAMES_CLOCKS __riffle_mentions("clock_gettime")

/// Made when a wait with a time limit begins.
struct Timer {
  void run_out_after(long span) const {
    __riffle_elapse(kSteadyClock, steady, span);
    __riffle_elapse(kWallClock, wall, span);
    __riffle_elapse(kWallSeconds, seconds, span / kSecond);
    if (!RIFFLE_NAMES_CLOCKS) return;
    __riffle_elapse(kRawClock, raw, span);
    __riffle_elapse(kBootClock, boot, span);
    if (span <= kTick) return;
    __riffle_elapse(kCoarseSteadyClock, coarse_steady, span - kTick);
    __riffle_elapse(kCoarseWallClock, coarse_wall, span - kTick);
  }

  template <class Limit>
  void run_out(const Limit& limit) const {
    if constexpr (!kTimePoint<Limit>) {
      run_out_after(nanoseconds_in(limit));
    } else if constexpr (is_called<typename Limit::clock>("std::chrono::steady_clock]") ||
                         is_called<typename Limit::clock>("boost::chrono::steady_clock]")) {
      __riffle_elapse(kSteadyClock, 0, nanoseconds_in(limit.time_since_epoch()));
    } else if constexpr (is_called<typename Limit::clock>("std::chrono::system_clock]") ||
                         is_called<typename Limit::clock>("boost::chrono::system_clock]")) {
      __riffle_elapse(kWallClock, 0, nanoseconds_in(limit.time_since_epoch()));
    }
  }

  /// Gives `succeeded`, which is false if the wait has timed out.
  template <class Limit>
  bool unless(bool succeeded, const Limit& limit) const {
    if constexpr (kTimePoint<Limit>) {
      if constexpr (!is_called<typename Limit::clock>("std::")) skip([] { static_cast<void>(Limit::clock::now()); });
    }
    if (!succeeded && !overflows_deadline(limit)) run_out(limit);
    return succeeded;
  }

  long steady = __riffle_time(kSteadyClock);
  long wall = __riffle_time(kWallClock);
  long seconds = __riffle_time(kWallSeconds);
  long raw = RIFFLE_NAMES_CLOCKS ? __riffle_time(kRawClock) : 0;
  long boot = RIFFLE_NAMES_CLOCKS ? __riffle_time(kBootClock) : 0;
  long coarse_steady = RIFFLE_NAMES_CLOCKS ? __riffle_time(kCoarseSteadyClock) : 0;
  long coarse_wall = RIFFLE_NAMES_CLOCKS ? __riffle_time(kCoarseWallClock) : 0;
};

namespace functions {
struct sleep_for {
  RIFFLE_MODEL(class Limit)(Result<R>, const Limit& limit) { Timer().run_out(limit); }
};
using sleep_until = sleep_for;
}  // namespace functions

}  // namespace __riffle
