// POSIX threads, C11 threads and the C++ runtime. `__riffle_model_NAME` takes the place of NAME in all units;
// it is compiled once, with the spec.
#pragma once
#pragma clang system_header

#include "all.hpp"
#include "c_strings.hpp"
#include "container_runtime.hpp"

#define RIFFLE_REPLACES(name, result, ...) extern "C" result __riffle_model_##name(__VA_ARGS__)

namespace __riffle {

constexpr int kBusy = 16;
constexpr int kTimedOut = 110;
constexpr int kThreadBusy = 1;
constexpr int kThreadTimedOut = 4;

/// As in glibc, so that its static initializers mean the same here.
struct PosixMutex {
  int unused[4];
  int kind;

  int mode() const { return __riffle_is_known(kind) && (kind & 3) == 1 ? kRecursive : kExclusive; }
  void lock() { __riffle_lock(this, mode()); }
  void unlock() { __riffle_unlock(this, mode()); }
  bool try_lock() { return __riffle_try_lock(this, mode(), 0); }
};

inline bool lock_in_time(const void* mutex, int mode) {
  if (__riffle_timeouts()) return __riffle_try_lock(mutex, mode, 0);
  __riffle_lock(mutex, mode);
  return true;
}

/// By handle.
inline void* thread_results[65];

struct Routine {
  void* (*function)(void*);
  void* argument;

  static void run(void* start) {
    thread_results[__riffle_self()] = static_cast<Routine*>(start)->function(static_cast<Routine*>(start)->argument);
  }
};

inline int create(long* thread, void* (*function)(void*), void* argument) {
  *thread = __riffle_spawn(Routine::run, make<Routine>(Routine{function, argument}));
  return 0;
}

// clang-format off
RIFFLE_REPLACES(pthread_mutexattr_init, int, int* kind) { return *kind = 0; }
RIFFLE_REPLACES(pthread_mutexattr_settype, int, int* kind, int wanted) { return *kind = wanted, 0; }
RIFFLE_REPLACES(pthread_mutex_init, int, PosixMutex* mutex, const int* kind) { return mutex->kind = kind ? *kind : 0, 0; }
RIFFLE_REPLACES(pthread_mutex_destroy, int, void*) { return 0; }
RIFFLE_REPLACES(pthread_mutex_lock, int, PosixMutex* mutex) { return mutex->lock(), 0; }
RIFFLE_REPLACES(pthread_mutex_unlock, int, PosixMutex* mutex) { return mutex->unlock(), 0; }
RIFFLE_REPLACES(pthread_mutex_trylock, int, PosixMutex* mutex) { return mutex->try_lock() ? 0 : kBusy; }
RIFFLE_REPLACES(pthread_mutex_timedlock, int, PosixMutex* mutex, void*) { return lock_in_time(mutex, mutex->mode()) ? 0 : kTimedOut; }

RIFFLE_REPLACES(pthread_spin_init, int, void*, int) { return 0; }
RIFFLE_REPLACES(pthread_spin_destroy, int, void*) { return 0; }
RIFFLE_REPLACES(pthread_spin_lock, int, void* lock) { return __riffle_lock(lock, kExclusive), 0; }
RIFFLE_REPLACES(pthread_spin_unlock, int, void* lock) { return __riffle_unlock(lock, kExclusive), 0; }
RIFFLE_REPLACES(pthread_spin_trylock, int, void* lock) { return __riffle_try_lock(lock, kExclusive, 0) ? 0 : kBusy; }

RIFFLE_REPLACES(pthread_rwlock_init, int, void*, void*) { return 0; }
RIFFLE_REPLACES(pthread_rwlock_destroy, int, void*) { return 0; }
RIFFLE_REPLACES(pthread_rwlock_rdlock, int, void* lock) { return __riffle_lock(lock, kShared), 0; }
RIFFLE_REPLACES(pthread_rwlock_wrlock, int, void* lock) { return __riffle_lock(lock, kExclusive), 0; }
RIFFLE_REPLACES(pthread_rwlock_unlock, int, void* lock) { return __riffle_unlock(lock, kExclusive), 0; }
RIFFLE_REPLACES(pthread_rwlock_tryrdlock, int, void* lock) { return __riffle_try_lock(lock, kShared, 0) ? 0 : kBusy; }
RIFFLE_REPLACES(pthread_rwlock_trywrlock, int, void* lock) { return __riffle_try_lock(lock, kExclusive, 0) ? 0 : kBusy; }
RIFFLE_REPLACES(pthread_rwlock_timedrdlock, int, void* lock, void*) { return lock_in_time(lock, kShared) ? 0 : kTimedOut; }
RIFFLE_REPLACES(pthread_rwlock_timedwrlock, int, void* lock, void*) { return lock_in_time(lock, kExclusive) ? 0 : kTimedOut; }

RIFFLE_REPLACES(pthread_cond_init, int, void*, void*) { return 0; }
RIFFLE_REPLACES(pthread_cond_destroy, int, void*) { return 0; }
RIFFLE_REPLACES(pthread_cond_signal, int, void* condition) { return __riffle_notify(condition, 0), 0; }
RIFFLE_REPLACES(pthread_cond_broadcast, int, void* condition) { return __riffle_notify(condition, 1), 0; }
RIFFLE_REPLACES(pthread_cond_wait, int, void* condition, PosixMutex* mutex) { return condition::sleep(condition, *mutex, 0), 0; }
RIFFLE_REPLACES(pthread_cond_timedwait, int, void* condition, PosixMutex* mutex, void*) { return condition::sleep(condition, *mutex, __riffle_timeouts()) ? 0 : kTimedOut; }
RIFFLE_REPLACES(pthread_cond_clockwait, int, void* condition, PosixMutex* mutex, int, void*) { return __riffle_model_pthread_cond_timedwait(condition, mutex, nullptr); }

RIFFLE_REPLACES(pthread_barrier_init, int, Barrier* barrier, void*, int count) { return *barrier = {count, 0, 0, nullptr, nullptr}, 0; }
RIFFLE_REPLACES(pthread_barrier_destroy, int, void*) { return 0; }
RIFFLE_REPLACES(pthread_barrier_wait, int, Barrier* barrier) { return barrier->arrive(false) ? -1 : 0; }

RIFFLE_REPLACES(sem_init, int, int* count, int, int value) { return *count = value, 0; }
RIFFLE_REPLACES(sem_destroy, int, void*) { return 0; }
RIFFLE_REPLACES(sem_post, int, int* count) { return __atomic_fetch_add(count, 1, __ATOMIC_SEQ_CST), 0; }
RIFFLE_REPLACES(sem_wait, int, int* count) { return __riffle_await(count, kPositiveThenDecrement), 0; }
RIFFLE_REPLACES(sem_trywait, int, int* count) { return try_take(count) ? 0 : -1; }
RIFFLE_REPLACES(sem_timedwait, int, int* count, void*) { return take_in_time(count) ? 0 : -1; }
RIFFLE_REPLACES(sem_getvalue, int, int* count, int* value) { return *value = __atomic_load_n(count, __ATOMIC_SEQ_CST), 0; }

RIFFLE_REPLACES(pthread_create, int, long* thread, void*, void* (*function)(void*), void* argument) { return create(thread, function, argument); }
RIFFLE_REPLACES(pthread_join, int, long thread, void** result) {
  __riffle_join(thread);
  if (result) *result = __riffle_is_known(thread) && thread > 0 ? thread_results[thread] : unknown<void*>();
  return 0;
}
RIFFLE_REPLACES(pthread_detach, int, long thread) { return __riffle_detach(thread), 0; }
RIFFLE_REPLACES(pthread_self, long) { return __riffle_self(); }
RIFFLE_REPLACES(pthread_equal, int, long a, long b) { return a == b; }
RIFFLE_REPLACES(pthread_exit, void, void* result) { thread_results[__riffle_self()] = result, __riffle_throw_named("15__forced_unwind"); }
RIFFLE_REPLACES(pthread_once, int, int* flag, void (*function)()) { return once(flag, function), 0; }
RIFFLE_REPLACES(pthread_cancel, int, long) { return __riffle_unsupported(nullptr, "pthread_cancel"), 0; }

RIFFLE_REPLACES(mtx_init, int, PosixMutex* mutex, int kind) { return mutex->kind = kind & 1, 0; }
RIFFLE_REPLACES(mtx_destroy, void, void*) {}
RIFFLE_REPLACES(mtx_lock, int, PosixMutex* mutex) { return mutex->lock(), 0; }
RIFFLE_REPLACES(mtx_unlock, int, PosixMutex* mutex) { return mutex->unlock(), 0; }
RIFFLE_REPLACES(mtx_trylock, int, PosixMutex* mutex) { return __riffle_try_lock(mutex, mutex->mode(), 1) ? 0 : kThreadBusy; }
RIFFLE_REPLACES(mtx_timedlock, int, PosixMutex* mutex, void*) { return lock_in_time(mutex, mutex->mode()) ? 0 : kThreadTimedOut; }
RIFFLE_REPLACES(cnd_init, int, void*) { return 0; }
RIFFLE_REPLACES(cnd_destroy, void, void*) {}
RIFFLE_REPLACES(cnd_signal, int, void* condition) { return __riffle_notify(condition, 0), 0; }
RIFFLE_REPLACES(cnd_broadcast, int, void* condition) { return __riffle_notify(condition, 1), 0; }
RIFFLE_REPLACES(cnd_wait, int, void* condition, PosixMutex* mutex) { return condition::sleep(condition, *mutex, 0), 0; }
RIFFLE_REPLACES(cnd_timedwait, int, void* condition, PosixMutex* mutex, void*) { return condition::sleep(condition, *mutex, __riffle_timeouts()) ? 0 : kThreadTimedOut; }
RIFFLE_REPLACES(thrd_create, int, long* thread, void* (*function)(void*), void* argument) { return create(thread, function, argument); }
RIFFLE_REPLACES(thrd_join, int, long thread, int* result) {
  void* word = nullptr;
  __riffle_model_pthread_join(thread, result ? &word : nullptr);
  if (result) *result = static_cast<int>(reinterpret_cast<long>(word));
  return 0;
}
RIFFLE_REPLACES(thrd_detach, int, long thread) { return __riffle_detach(thread), 0; }
RIFFLE_REPLACES(thrd_current, long) { return __riffle_self(); }
RIFFLE_REPLACES(thrd_equal, int, long a, long b) { return a == b; }
RIFFLE_REPLACES(thrd_exit, void, int result) { __riffle_model_pthread_exit(reinterpret_cast<void*>(long{result})); }
RIFFLE_REPLACES(call_once, void, int* flag, void (*function)()) { once(flag, function); }

// A guard's first byte says that the static is initialized, and its second word that someone is at it.
RIFFLE_REPLACES(__cxa_guard_acquire, int, int* guard) {
  __riffle_claim(guard + 1, kZeroThenSet);
  if (!__atomic_load_n(reinterpret_cast<char*>(guard), __ATOMIC_SEQ_CST)) return 1;
  __atomic_store_n(guard + 1, 0, __ATOMIC_SEQ_CST);
  return 0;
}
RIFFLE_REPLACES(__cxa_guard_abort, void, int* guard) { __atomic_store_n(guard + 1, 0, __ATOMIC_SEQ_CST); }
RIFFLE_REPLACES(__cxa_guard_release, void, int* guard) {
  __atomic_store_n(reinterpret_cast<char*>(guard), 1, __ATOMIC_SEQ_CST);
  __riffle_model___cxa_guard_abort(guard);
}
// clang-format on

// For the extractor's own code.
RIFFLE_REPLACES(enter, void, void* strand) { enter(strand); }
RIFFLE_REPLACES(await_handler, void, void* word) {
  const Seating seating;
  if (Job* job = job_in(word)) job->finish();
}
RIFFLE_REPLACES(frame_transfer, void, void* frame) {
  if (frame) run_at_once(run_frames, frame);
}
RIFFLE_REPLACES(frame_resume, void, void* frame) {
  frame ? run_at_once(run_frames, frame) : __riffle_unsupported(nullptr, "resuming a null handle");
}
RIFFLE_REPLACES(frame_destroy, void, void* frame) {
  if (Job* job = job_in(frame)) return job->abandon();
  if (__riffle_is_object(frame)) static_cast<Frame*>(frame)->destroy(frame);
}
RIFFLE_REPLACES(start_eagerly, void, void* word) {
  if (Job* job = job_in(word)) job->start();
}

RIFFLE_REPLACES(__dynamic_cast, void*, char* object, const void*, const void* wanted, long offset) {
  if (!__riffle_is_object(object)) return unknown<bool>() ? object : nullptr;
  void* const* table = *reinterpret_cast<void* const* const*>(object);
  if (!__riffle_is_a(table[-1], wanted)) return nullptr;
  if (offset < 0) __riffle_unsupported(nullptr, "a dynamic_cast across virtual or repeated bases");
  return offset > 0 ? object - offset : object;
}

}  // namespace __riffle

#undef RIFFLE_REPLACES
