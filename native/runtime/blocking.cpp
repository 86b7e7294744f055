// The C library's locks, waits and threads, on which every standard library builds. Defined here, they also catch the
// calls of shared libraries. The locks are the real ones, tried without blocking; riffle keeps the lists of waiters.
#include <errno.h>
#include <linux/futex.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>

#include "client.hpp"
#include "clock.hpp"

using namespace riffle::native;

namespace {

constexpr timespec kLongAgo{};

struct Deadline {
  const timespec* time = nullptr;
  clockid_t clock = CLOCK_REALTIME;

  int flags() const { return time ? kTimed : 0; }
  int expire() const {
    pass_time_until(clock, *time);
    return ETIMEDOUT;
  }
};

/// `attempt` gives an error number, which is ETIMEDOUT if the lock is taken.
template <class Attempt>
int acquire(const void* lock, int flags, Deadline deadline, Attempt attempt) {
  for (;;) {
    const int64_t answer = report(Kind::Lock, lock, flags | deadline.flags());
    check_use(lock);
    const int error = answer == kFail ? ETIMEDOUT : attempt();
    done(error != ETIMEDOUT);
    if (error != ETIMEDOUT) return error;
    if ((flags & kTries) != 0) return EBUSY;
    if (deadline.time && answer != kKeepWaiting) return deadline.expire();
  }
}

// Unlike trylock, a timed lock tells an error-checking lock's owner so.
int acquire(pthread_mutex_t* mutex, int flags, Deadline deadline = {}) {
  return acquire(mutex, flags, deadline, [=] {
    const int error = RIFFLE_REAL(pthread_mutex_timedlock)(mutex, &kLongAgo);
    return error == EDEADLK && (flags & kTries) != 0 ? ETIMEDOUT : error;
  });
}

int acquire(pthread_rwlock_t* lock, int flags, Deadline deadline = {}) {
  return acquire(lock, flags, deadline, [=] {
    const int error = (flags & kShared) != 0 ? RIFFLE_REAL(pthread_rwlock_timedrdlock)(lock, &kLongAgo)
                                             : RIFFLE_REAL(pthread_rwlock_timedwrlock)(lock, &kLongAgo);
    return error == EDEADLK && (flags & kTries) != 0 ? ETIMEDOUT : error;
  });
}

template <class Lock>
int release(Lock* lock, int (*unlock)(Lock*)) {
  report(Kind::Unlock, lock);
  check_use(lock);
  const int error = unlock(lock);
  done();
  return error;
}

int announce(Kind kind, const void* address, int64_t value = 0) {
  report(kind, address, value);
  done();
  return 0;
}

int announce_use(Kind kind, const pthread_cond_t* condition, int64_t value = 0) {
  report(kind, condition, value);
  check_use(condition);
  done();
  return 0;
}

int sleep_on(const void* condition, Deadline deadline) {
  const int64_t answer = report(Kind::Wake, condition, deadline.flags());
  done();
  return answer == kFail ? deadline.expire() : 0;
}

int wait_on(pthread_cond_t* condition, pthread_mutex_t* mutex, Deadline deadline = {}) {
  announce_use(Kind::Wait, condition);
  pthread_mutex_unlock(mutex);
  const int error = sleep_on(condition, deadline);
  pthread_mutex_lock(mutex);
  return error;
}

int wait_on_futex(const int* word, int operation, int expected, const timespec* time) {
  if (*word != expected) return EAGAIN;
  const bool relative = time && (operation & FUTEX_CMD_MASK) == FUTEX_WAIT;
  announce(Kind::Wait, word);
  const int error = sleep_on(
      word, {relative ? &kLongAgo : time, (operation & FUTEX_CLOCK_REALTIME) != 0 ? CLOCK_REALTIME : CLOCK_MONOTONIC});
  if (error != 0 && relative) pass_time(*time);
  return error;
}

int with_errno(int error) {
  if (error != 0) errno = error;
  return error == 0 ? 0 : -1;
}

int as_c11(int error) {
  return error == 0 ? thrd_success : error == EBUSY ? thrd_busy : error == ETIMEDOUT ? thrd_timedout : thrd_error;
}

pthread_mutex_t* posix(mtx_t* mutex) { return reinterpret_cast<pthread_mutex_t*>(mutex); }
pthread_cond_t* posix(cnd_t* condition) { return reinterpret_cast<pthread_cond_t*>(condition); }

Thread* scheduled(pthread_t handle) {
  Thread* thread = self ? newest_thread : nullptr;
  while (thread && thread->handle != handle) thread = thread->earlier;
  return thread;
}

}  // namespace

int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept {
  return self ? acquire(mutex, 0) : RIFFLE_REAL(pthread_mutex_lock)(mutex);
}
int pthread_mutex_trylock(pthread_mutex_t* mutex) noexcept {
  return self ? acquire(mutex, kTries) : RIFFLE_REAL(pthread_mutex_trylock)(mutex);
}
int pthread_mutex_timedlock(pthread_mutex_t* mutex, const timespec* time) noexcept {
  return pthread_mutex_clocklock(mutex, CLOCK_REALTIME, time);
}
int pthread_mutex_clocklock(pthread_mutex_t* mutex, clockid_t clock, const timespec* time) noexcept {
  return self ? acquire(mutex, 0, {time, clock}) : RIFFLE_REAL(pthread_mutex_clocklock)(mutex, clock, time);
}
int pthread_mutex_unlock(pthread_mutex_t* mutex) noexcept {
  return self ? release(mutex, RIFFLE_REAL(pthread_mutex_unlock)) : RIFFLE_REAL(pthread_mutex_unlock)(mutex);
}

int pthread_rwlock_rdlock(pthread_rwlock_t* lock) noexcept {
  return self ? acquire(lock, kShared) : RIFFLE_REAL(pthread_rwlock_rdlock)(lock);
}
int pthread_rwlock_wrlock(pthread_rwlock_t* lock) noexcept {
  return self ? acquire(lock, 0) : RIFFLE_REAL(pthread_rwlock_wrlock)(lock);
}
int pthread_rwlock_tryrdlock(pthread_rwlock_t* lock) noexcept {
  return self ? acquire(lock, kShared | kTries) : RIFFLE_REAL(pthread_rwlock_tryrdlock)(lock);
}
int pthread_rwlock_trywrlock(pthread_rwlock_t* lock) noexcept {
  return self ? acquire(lock, kTries) : RIFFLE_REAL(pthread_rwlock_trywrlock)(lock);
}
int pthread_rwlock_timedrdlock(pthread_rwlock_t* lock, const timespec* time) noexcept {
  return pthread_rwlock_clockrdlock(lock, CLOCK_REALTIME, time);
}
int pthread_rwlock_timedwrlock(pthread_rwlock_t* lock, const timespec* time) noexcept {
  return pthread_rwlock_clockwrlock(lock, CLOCK_REALTIME, time);
}
int pthread_rwlock_clockrdlock(pthread_rwlock_t* lock, clockid_t clock, const timespec* time) noexcept {
  return self ? acquire(lock, kShared, {time, clock}) : RIFFLE_REAL(pthread_rwlock_clockrdlock)(lock, clock, time);
}
int pthread_rwlock_clockwrlock(pthread_rwlock_t* lock, clockid_t clock, const timespec* time) noexcept {
  return self ? acquire(lock, 0, {time, clock}) : RIFFLE_REAL(pthread_rwlock_clockwrlock)(lock, clock, time);
}
int pthread_rwlock_unlock(pthread_rwlock_t* lock) noexcept {
  return self ? release(lock, RIFFLE_REAL(pthread_rwlock_unlock)) : RIFFLE_REAL(pthread_rwlock_unlock)(lock);
}

int pthread_once(pthread_once_t* flag, void (*function)()) {
  if (!self) return RIFFLE_REAL(pthread_once)(flag, function);
  struct Turn {
    ~Turn() { announce(Kind::Unlock, flag); }
    pthread_once_t* flag;
  };
  acquire(flag, kOnce, {}, [] { return 0; });
  const Turn turn{flag};
  return RIFFLE_REAL(pthread_once)(flag, function);
}

int sem_wait(sem_t* semaphore) {
  if (!self) return RIFFLE_REAL(sem_wait)(semaphore);
  return acquire(semaphore, 0, {}, [=] { return sem_trywait(semaphore) == 0 ? 0 : ETIMEDOUT; });
}

int pthread_cond_wait(pthread_cond_t* condition, pthread_mutex_t* mutex) {
  return self ? wait_on(condition, mutex) : RIFFLE_REAL(pthread_cond_wait)(condition, mutex);
}
int pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex, const timespec* time) {
  return self ? wait_on(condition, mutex, {time}) : RIFFLE_REAL(pthread_cond_timedwait)(condition, mutex, time);
}
int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock, const timespec* time) {
  return self ? wait_on(condition, mutex, {time, clock})
              : RIFFLE_REAL(pthread_cond_clockwait)(condition, mutex, clock, time);
}
int pthread_cond_signal(pthread_cond_t* condition) noexcept {
  return self ? announce_use(Kind::Notify, condition) : RIFFLE_REAL(pthread_cond_signal)(condition);
}
int pthread_cond_broadcast(pthread_cond_t* condition) noexcept {
  return self ? announce_use(Kind::Notify, condition, kAll) : RIFFLE_REAL(pthread_cond_broadcast)(condition);
}

// Futures, latches, atomic waits and the guards of statics.
long syscall(long number, ...) noexcept {
  long words[6];
  va_list list;
  va_start(list, number);
  for (long& word : words) word = va_arg(list, long);
  va_end(list);
  const auto* word = reinterpret_cast<const int*>(words[0]);
  const auto operation = static_cast<int>(words[1]);
  const auto value = static_cast<int>(words[2]);
  const int command = self && number == SYS_futex ? operation & FUTEX_CMD_MASK : -1;
  if (command == FUTEX_WAKE) return announce(Kind::Notify, word, value == 1 ? 0 : kAll);
  if (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET)
    return with_errno(wait_on_futex(word, operation, value, reinterpret_cast<const timespec*>(words[3])));
  return RIFFLE_REAL(syscall)(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

int pthread_create(pthread_t* handle, const pthread_attr_t* attributes, void* (*body)(void*), void* argument) noexcept {
  if (!self) return RIFFLE_REAL(pthread_create)(handle, attributes, body, argument);
  report(Kind::Spawn);
  const Thread* thread = start_thread(attributes, body, argument);
  if (thread) *handle = thread->handle;
  done(thread != nullptr);
  return thread ? 0 : EAGAIN;
}

int pthread_join(pthread_t handle, void** result) {
  Thread* thread = scheduled(handle);
  if (!thread || thread == self) return RIFFLE_REAL(pthread_join)(handle, result);
  report(Kind::Join, nullptr, thread->number);
  RIFFLE_UNSEEN(sem_post)(&thread->turn);
  const int error = RIFFLE_REAL(pthread_join)(handle, result);
  done();
  return error;
}

int pthread_detach(pthread_t handle) noexcept {
  if (const Thread* thread = scheduled(handle)) announce(Kind::Detach, nullptr, thread->number);
  return RIFFLE_REAL(pthread_detach)(handle);
}

void pthread_exit(void* result) {
  if (self) end_thread();
  RIFFLE_REAL(pthread_exit)(result);
  __builtin_unreachable();
}

void exit(int status) noexcept {
  if (self) report(Kind::Exit);
  RIFFLE_REAL(exit)(status);
  __builtin_unreachable();
}

// The C library's own C11 functions go straight to its insides.
int mtx_lock(mtx_t* mutex) { return as_c11(pthread_mutex_lock(posix(mutex))); }
int mtx_trylock(mtx_t* mutex) { return as_c11(pthread_mutex_trylock(posix(mutex))); }
int mtx_timedlock(mtx_t* mutex, const timespec* time) { return as_c11(pthread_mutex_timedlock(posix(mutex), time)); }
int mtx_unlock(mtx_t* mutex) { return as_c11(pthread_mutex_unlock(posix(mutex))); }
int cnd_signal(cnd_t* condition) { return as_c11(pthread_cond_signal(posix(condition))); }
int cnd_broadcast(cnd_t* condition) { return as_c11(pthread_cond_broadcast(posix(condition))); }
int cnd_wait(cnd_t* condition, mtx_t* mutex) { return as_c11(pthread_cond_wait(posix(condition), posix(mutex))); }
int cnd_timedwait(cnd_t* condition, mtx_t* mutex, const timespec* time) {
  return as_c11(pthread_cond_timedwait(posix(condition), posix(mutex), time));
}
int thrd_detach(thrd_t handle) { return as_c11(pthread_detach(handle)); }

int thrd_create(thrd_t* handle, thrd_start_t body, void* argument) {
  struct Start {
    thrd_start_t body;
    void* argument;
  };
  const auto run = [](void* given) {
    const Start* start = static_cast<Start*>(given);
    return reinterpret_cast<void*>(static_cast<intptr_t>(start->body(start->argument)));
  };
  return as_c11(pthread_create(handle, nullptr, run, new Start{body, argument}));
}

int thrd_join(thrd_t handle, int* result) {
  void* word = nullptr;
  const int error = pthread_join(handle, &word);
  if (result) *result = static_cast<int>(reinterpret_cast<intptr_t>(word));
  return as_c11(error);
}
