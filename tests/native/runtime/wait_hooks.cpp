// Condition variables, and the futexes under futures, latches and atomic waits.
#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>

#include <cerrno>
#include <chrono>
#include <utility>

#include "fiber.hpp"
#include "harness.hpp"

namespace {

using namespace native;

bool timeouts = true;

// Gives false on a timeout.
bool sleep_on(const void* object, bool timed) {
  constexpr std::uint32_t kWake = 1, kTimeOut = 2;
  Fiber& fiber = *running;
  fiber.sleeps_on = object;
  const int move = pause([&] {
    if (fiber.sleeps_on == nullptr) return Moves{.real = kWake};
    return Moves{.real = timed && timeouts ? kTimeOut : 0, .spurious = kWake};
  });
  fiber.sleeps_on = nullptr;
  return move == 0;
}

std::uint32_t sleepers_on(const void* object) {
  std::uint32_t sleepers = 0;
  for (int number = 0; number < fibers.count; ++number) {
    if (fibers.all[number].sleeps_on == object) sleepers |= 1U << number;
  }
  return sleepers;
}

void wake_one(const void* object) {
  constexpr std::uint32_t kNobody = 1U << kMaxFibers;
  const int move = pause([object] {
    const std::uint32_t sleepers = sleepers_on(object);
    return Moves{.real = sleepers != 0 ? sleepers : kNobody};
  });
  if (move != kMaxFibers) fibers.all[move].sleeps_on = nullptr;
}

void wake_all(const void* object) {
  yield();
  for (int number = 0; number < fibers.count; ++number) {
    if (fibers.all[number].sleeps_on == object) fibers.all[number].sleeps_on = nullptr;
  }
}

int wait(pthread_cond_t* condition, pthread_mutex_t* mutex, bool timed) {
  yield();
  pthread_mutex_unlock(mutex);
  running->timed_out = !sleep_on(condition, timed);
  pthread_mutex_lock(mutex);
  return running->timed_out ? ETIMEDOUT : 0;
}

}  // namespace

void native::no_timeouts() { timeouts = false; }

// Time stands still, so that states repeat, except for the one reading by which a wait learns that it timed out.
std::chrono::steady_clock::time_point std::chrono::steady_clock::now() noexcept {
  return running != nullptr && std::exchange(running->timed_out, false) ? time_point::max() : time_point();
}

extern "C" {

int pthread_cond_wait(pthread_cond_t* condition, pthread_mutex_t* mutex) { return wait(condition, mutex, false); }

int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t, const timespec*) {
  return wait(condition, mutex, true);
}

int pthread_cond_signal(pthread_cond_t* condition) noexcept {
  wake_one(condition);
  return 0;
}

int pthread_cond_broadcast(pthread_cond_t* condition) noexcept {
  wake_all(condition);
  return 0;
}

// Stands in for syscall(2), of which the standard library needs only untimed futex calls here.
long futex(long number, const int* word, int operation, int value) __asm__("syscall");

long futex(long number, const int* word, int operation, int value) {
  if (number != SYS_futex) fail("unsupported");
  if ((operation & FUTEX_CMD_MASK) == FUTEX_WAKE) {
    value == 1 ? wake_one(word) : wake_all(word);
    return 0;
  }
  if ((operation & FUTEX_CMD_MASK) != FUTEX_WAIT) fail("unsupported");
  yield();
  if (*word == value) sleep_on(word, false);
  return 0;
}
}
