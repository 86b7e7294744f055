// POSIX threads and C11 threads. prepare/thread_calls.cpp makes a gap of each function that is missing here.
#pragma once
#pragma clang system_header

#include "asio_contexts.hpp"
#include "c_strings.hpp"
#include "container_runtime.hpp"
#include "library_locks.hpp"
#include "runtime.hpp"

extern "C" int* __riffle_errno() noexcept;

namespace __riffle {

enum C11Result { kThreadBusy = 1, kThreadError = 2, kThreadTimedOut = 4 };

/// A timespec.
struct Deadline {
  long seconds;
  long nanoseconds;
};

/// Whether a call refuses a malformed deadline depends on whether it has to wait.
inline void check(const Deadline* deadline) {
  __riffle_assume("A deadline that is not known has its nanoseconds within a second, so the call does not refuse it.");
  const Deadline* seen = held<Deadline>(deadline);
  const long nanoseconds = seen ? seen->nanoseconds : 0;
  if (!__riffle_is_known(nanoseconds)) return;
  if (nanoseconds < 0 || nanoseconds >= 1000000000)
    __riffle_unsupported(nullptr, "a deadline whose nanoseconds are negative, or a second or more");
}

/// Only the real-time clock, 0, and the monotonic one, 1, can time a wait.
inline void check(int clock, const Deadline* deadline) {
  if (__riffle_is_known(clock) && clock != 0 && clock != 1) __riffle_unsupported(nullptr, "a deadline on this clock");
  check(deadline);
}

inline void post(int* semaphore) {
  const int before = __atomic_fetch_add(semaphore, 1, __ATOMIC_SEQ_CST);
  if (__riffle_is_known(before) && before == __INT_MAX__) __riffle_unsupported(nullptr, "a semaphore that overflows");
}

inline int take_lock(const void* mutex, int mode, Patience patience) {
  return acquire(mutex, mode, patience) ? 0 : patience == kUntilDeadline ? kTimedOut : kBusy;
}

/// For the functions that destroy a lock or the like, which must be alive.
template <class T>
void wind_up(T* object) {
  happens<kDying>(object);
  __riffle::vacate(object);
}

/// As in glibc, so that its static initializers mean the same here.
struct PosixMutex {
  int unused[4];
  int kind;

  static bool checks_errors(int kind) { return __riffle_is_known(kind) && (kind & 3) == 2; }
  static int mode(int kind) {
    return !__riffle_is_known(kind) ? kNoReentry : (kind & 3) == 1 ? kRecursive : kExclusive;
  }
  int lock(Patience patience = kForever) {
    const int own = __riffle_read_to_be(&kind, "locked");
    if (patience >= kUntilDeadline && checks_errors(own) && __riffle_holds(this)) return kWouldDeadlock;
    return take_lock(this, mode(own), patience);
  }
  bool refuses_unlock() const {
    const int own = __riffle_read_to_be(&kind, "unlocked");
    return (checks_errors(own) || mode(own) == kRecursive) && !__riffle_holds(this);
  }
  int unlock() { return refuses_unlock() ? kNotPermitted : (__riffle_unlock(this, kExclusive), 0); }
  int destroy() {
    if (__riffle_checks_memory()) return __riffle::wind_up(this), 0;
    if (!__riffle_try_lock(this, kExclusive, 0)) return kBusy;
    return __riffle_unlock(this, kExclusive), 0;
  }
  int wait(void* condition, int timed) {
    if (refuses_unlock()) return kNotPermitted;
    return condition::sleep(condition, *this, timed) ? 0 : kTimedOut;
  }
};

struct PosixRwlock {
  int unused[12];
  int kind;

  bool is_own_for_writing() {
    if (!__riffle_holds(this)) return false;
    if (!__riffle_try_lock(this, kShared, 0)) return true;
    return __riffle_unlock(this, kShared), false;
  }
  int lock(int mode, Patience patience) {
    if (patience >= kUntilDeadline && is_own_for_writing()) return kWouldDeadlock;
    const int own = __riffle_read_to_be(&kind, "locked");
    if (!__riffle_is_known(own)) return take_lock(this, mode | kNoReentry, patience);
    if (own != 2) return take_lock(this, mode, patience);
    // PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP
    if (const int error = take_lock(turnstile_of(this), kExclusive, patience)) return error;
    const int error = take_lock(this, mode, patience);
    __riffle_unlock(turnstile_of(this), kExclusive);
    return error;
  }
};

/// Any number of threads may use it, so each round is simply those that come first.
struct PosixBarrier {
  int count;
  int arrived;

  int wait() {
    if (!__riffle_is_known(count) || count == 0)
      __riffle_unsupported(nullptr, "a barrier that riffle did not see being initialized");
    __riffle_lock(this, kExclusive);
    const bool last = ++arrived == count;
    if (last) arrived = 0;
    last ? __riffle_notify(this, 1) : __riffle_enqueue(this);
    __riffle_unlock(this, kExclusive);
    if (!last) __riffle_sleep(this, 0, 0);
    return last ? -1 : 0;
  }
  /// As in glibc, it waits for those that are still on their way out.
  int destroy() {
    if (!__riffle_checks_memory()) return 0;
    __riffle_lock(this, kExclusive);
    __riffle_unlock(this, kExclusive);
    return __riffle::vacate(this), 0;
  }
};

inline int or_errno(bool succeeded, int error) { return succeeded ? 0 : (*__riffle_errno() = error, -1); }
inline int as_c11(int error) {
  return error == 0 ? 0 : error == kBusy ? kThreadBusy : error == kTimedOut ? kThreadTimedOut : kThreadError;
}

/// By handle.
inline void* thread_results[kSetUpThread + 1];

template <class T>
int create(long* thread, bool detached, T (*function)(void*), void* argument) {
  const long handle = __riffle::launch([function, argument] {
    void* result = reinterpret_cast<void*>(function(argument));
    thread_results[__riffle_self()] = result;
  });
  if (detached) __riffle_detach(handle);
  *thread = handle;
  return 0;
}

inline int join(long thread, void** result, Patience patience) {
  if (__riffle_is_known(thread) && thread == __riffle_self()) return kWouldDeadlock;
  const bool waits = patience == kForever || (patience == kUntilDeadline && !__riffle_timeouts());
  // The result must be read before the handle is free for another thread.
  if ((result || !waits) && !__riffle_has_ended(thread, waits ? kWaitsForEnd : kLooksForEnd))
    return patience == kUntilDeadline ? kTimedOut : kBusy;
  if (result) *result = __riffle_is_known(thread) && thread > 0 ? thread_results[thread] : unknown<void*>();
  __riffle_join(thread);
  return 0;
}

[[noreturn]] inline void unwind_thread() { __riffle_throw_named("N10__cxxabiv115__forced_unwindE"); }

/// Keys are numbered from 1. One that other code has made is an unknown number.
struct Keys {
  static constexpr unsigned kCapacity = 32;

  struct Value {
    unsigned key;
    void* value;
    Value* next;
  };

  unsigned made;
  void (*destructors[kCapacity + 1])(void*);

  static Value*& own_values() {
    static thread_local Value* first;
    return first;
  }
  static Value* find(unsigned key) {
    Value* entry = own_values();
    while (entry && entry->key != key) entry = entry->next;
    return entry;
  }
  static void* get(unsigned key) {
    const Value* entry = find(key);
    return entry ? entry->value : nullptr;
  }

  int create(unsigned* key, void (*destructor)(void*)) {
    __riffle_assume("No key of thread-specific data is 0, and a deleted one is not given out again.");
    const unsigned number = __atomic_add_fetch(&made, 1, __ATOMIC_SEQ_CST);
    if (number > kCapacity) __riffle_unsupported(nullptr, "more than 32 keys of thread-specific data");
    destructors[number] = destructor;
    *key = number;
    return 0;
  }
  int remove(unsigned key) {
    if (__riffle_is_known(key) && key <= kCapacity) destructors[key] = nullptr;
    return 0;
  }
  int set(unsigned key, void* value);
};
inline Keys keys;

inline void destroy_specific(void* stored) {
  Keys::Value* entry = static_cast<Keys::Value*>(stored);
  if (!entry->value) return;
  if (!__riffle_is_known(entry->key) || entry->key == 0)
    return __riffle_unsupported(nullptr, "the destructor of a key that riffle did not see being made");
  if (void (*destructor)(void*) = keys.destructors[entry->key]) destructor(take(entry->value));
}

inline int Keys::set(unsigned key, void* value) {
  Value* entry = find(key);
  if (!entry) entry = own_values() = make<Value>(Value{key, nullptr, own_values()});
  if (value && !entry->value && ThisThread::get().spawned) Errand::add(ThisThread::get().keys, destroy_specific, entry);
  if (value && !ThisThread::get().spawned)
    __riffle_assume("A handler's own thread does not end, so the destructor of this key does not run on it.");
  entry->value = value;
  return 0;
}

/// With pthread_cancel a gap, these only have to give back what they were given.
template <int Which>
int exchange_setting(int next, int* old) {
  static thread_local int setting;
  if (old) *old = setting;
  setting = next;
  return 0;
}

// The attribute that matters is an attribute object's first word.
inline int clear(int* attribute) { return *attribute = 0; }
inline int assign(int* to, int value) { return *to = value, 0; }
inline int assign_up_to(int last, int* to, int value) {
  return value < 0 || value > last ? kInvalid : assign(to, value);
}

// clang-format off
RIFFLE_REPLACES(pthread_mutexattr_init, int, int* kind) { return clear(kind); }
RIFFLE_REPLACES(pthread_mutexattr_settype, int, int* kind, int wanted) { return assign_up_to(3, kind, wanted); }
RIFFLE_REPLACES(pthread_mutexattr_gettype, int, int* kind, int* answer) { return assign(answer, *kind); }
RIFFLE_REPLACES(pthread_mutexattr_setrobust, int, void*, int robust) { if (robust) __riffle_unsupported(nullptr, "a robust mutex"); return 0; }
RIFFLE_REPLACES(pthread_mutex_init, int, PosixMutex* mutex, const int* kind) { return assign(&mutex->kind, kind ? *kind : 0); }
RIFFLE_REPLACES(pthread_mutex_destroy, int, PosixMutex* mutex) { return mutex->destroy(); }
RIFFLE_REPLACES(pthread_mutex_lock, int, PosixMutex* mutex) { return mutex->lock(); }
RIFFLE_REPLACES(pthread_mutex_unlock, int, PosixMutex* mutex) { return mutex->unlock(); }
RIFFLE_REPLACES(pthread_mutex_trylock, int, PosixMutex* mutex) { return mutex->lock(kNoWait); }
RIFFLE_REPLACES(pthread_mutex_timedlock, int, PosixMutex* mutex, const Deadline* until) { return check(until), mutex->lock(kUntilDeadline); }
RIFFLE_REPLACES(pthread_mutex_clocklock, int, PosixMutex* mutex, int clock, const Deadline* until) { return check(clock, until), mutex->lock(kUntilDeadline); }

RIFFLE_REPLACES(pthread_spin_init, int, void* lock, int) { return happens<kBegin>(lock), 0; }
RIFFLE_REPLACES(pthread_spin_destroy, int, char* lock) { return wind_up(lock), 0; }
RIFFLE_REPLACES(pthread_spin_lock, int, void* lock) { return take_lock(lock, kExclusive, kForever); }
RIFFLE_REPLACES(pthread_spin_trylock, int, void* lock) { return take_lock(lock, kExclusive, kNoWait); }
RIFFLE_REPLACES(pthread_spin_unlock, int, void* lock) { return __riffle_unlock(lock, kExclusive), 0; }

RIFFLE_REPLACES(pthread_rwlockattr_init, int, int* kind) { return clear(kind); }
RIFFLE_REPLACES(pthread_rwlockattr_setkind_np, int, int* kind, int wanted) { return assign_up_to(2, kind, wanted); }
RIFFLE_REPLACES(pthread_rwlockattr_getkind_np, int, int* kind, int* answer) { return assign(answer, *kind); }
RIFFLE_REPLACES(pthread_rwlock_init, int, PosixRwlock* lock, const int* kind) { return assign(&lock->kind, kind ? *kind : 0); }
RIFFLE_REPLACES(pthread_rwlock_destroy, int, PosixRwlock* lock) { return wind_up(lock), 0; }
RIFFLE_REPLACES(pthread_rwlock_rdlock, int, PosixRwlock* lock) { return lock->lock(kShared, kForever); }
RIFFLE_REPLACES(pthread_rwlock_wrlock, int, PosixRwlock* lock) { return lock->lock(kExclusive, kForever); }
RIFFLE_REPLACES(pthread_rwlock_tryrdlock, int, PosixRwlock* lock) { return lock->lock(kShared, kNoWait); }
RIFFLE_REPLACES(pthread_rwlock_trywrlock, int, void* lock) { return take_lock(lock, kExclusive, kNoWait); }
RIFFLE_REPLACES(pthread_rwlock_timedrdlock, int, PosixRwlock* lock, const Deadline* until) { return check(until), lock->lock(kShared, kUntilDeadline); }
RIFFLE_REPLACES(pthread_rwlock_timedwrlock, int, PosixRwlock* lock, const Deadline* until) { return check(until), lock->lock(kExclusive, kUntilDeadline); }
RIFFLE_REPLACES(pthread_rwlock_clockrdlock, int, PosixRwlock* lock, int clock, const Deadline* until) { return check(clock, until), lock->lock(kShared, kUntilDeadline); }
RIFFLE_REPLACES(pthread_rwlock_clockwrlock, int, PosixRwlock* lock, int clock, const Deadline* until) { return check(clock, until), lock->lock(kExclusive, kUntilDeadline); }
RIFFLE_REPLACES(pthread_rwlock_unlock, int, void* lock) { return __riffle_unlock(lock, kAsHeld), 0; }

RIFFLE_REPLACES(pthread_condattr_init, int, void*) { return 0; }
RIFFLE_REPLACES(pthread_cond_init, int, void* condition, void*) { return happens<kBegin>(condition), 0; }
RIFFLE_REPLACES(pthread_cond_destroy, int, char* condition) { return wind_up(condition), 0; }
RIFFLE_REPLACES(pthread_cond_signal, int, void* condition) { return __riffle_notify(condition, 0), 0; }
RIFFLE_REPLACES(pthread_cond_broadcast, int, void* condition) { return __riffle_notify(condition, 1), 0; }
RIFFLE_REPLACES(pthread_cond_wait, int, void* condition, PosixMutex* mutex) { return mutex->wait(condition, 0); }
RIFFLE_REPLACES(pthread_cond_timedwait, int, void* condition, PosixMutex* mutex, const Deadline* until) { return check(until), mutex->wait(condition, __riffle_timeouts()); }
RIFFLE_REPLACES(pthread_cond_clockwait, int, void* condition, PosixMutex* mutex, int clock, const Deadline* until) { return check(clock, until), mutex->wait(condition, __riffle_timeouts()); }

RIFFLE_REPLACES(pthread_barrierattr_init, int, void*) { return 0; }
RIFFLE_REPLACES(pthread_barrier_init, int, PosixBarrier* barrier, void*, int count) { return *barrier = {count, 0}, count == 0 ? kInvalid : 0; }
RIFFLE_REPLACES(pthread_barrier_destroy, int, PosixBarrier* barrier) { return barrier->destroy(); }
RIFFLE_REPLACES(pthread_barrier_wait, int, PosixBarrier* barrier) { return barrier->wait(); }

RIFFLE_REPLACES(sem_init, int, int* count, int, int value) { return __riffle_is_known(value) && value < 0 ? or_errno(false, kInvalid) : assign(count, value); }
RIFFLE_REPLACES(sem_destroy, int, int* count) { return wind_up(count), 0; }
RIFFLE_REPLACES(sem_post, int, int* count) { return post(count), 0; }
RIFFLE_REPLACES(sem_wait, int, int* count) { return __riffle_await(count, kPositiveThenDecrement), 0; }
RIFFLE_REPLACES(sem_trywait, int, int* count) { return or_errno(try_take<false>(count), kTryAgain); }
RIFFLE_REPLACES(sem_timedwait, int, int* count, const Deadline* until) { return check(until), or_errno(take_in_time(count), kTimedOut); }
RIFFLE_REPLACES(sem_clockwait, int, int* count, int clock, const Deadline* until) { return check(clock, until), or_errno(take_in_time(count), kTimedOut); }
RIFFLE_REPLACES(sem_getvalue, int, int* count, int* value) { return assign(value, __atomic_load_n(count, __ATOMIC_SEQ_CST)); }

RIFFLE_REPLACES(pthread_attr_init, int, int* detached) { return clear(detached); }
RIFFLE_REPLACES(pthread_attr_setdetachstate, int, int* detached, int wanted) { return assign_up_to(1, detached, wanted); }
RIFFLE_REPLACES(pthread_attr_getdetachstate, int, int* detached, int* answer) { return assign(answer, *detached); }
RIFFLE_REPLACES(pthread_create, int, long* thread, const int* detached, void* (*function)(void*), void* argument) { return create(thread, detached && *detached, function, argument); }
RIFFLE_REPLACES(pthread_join, int, long thread, void** result) { return join(thread, result, kForever); }
RIFFLE_REPLACES(pthread_tryjoin_np, int, long thread, void** result) { return join(thread, result, kNoWait); }
RIFFLE_REPLACES(pthread_timedjoin_np, int, long thread, void** result, const Deadline* until) { return check(until), join(thread, result, kUntilDeadline); }
RIFFLE_REPLACES(pthread_clockjoin_np, int, long thread, void** result, int clock, const Deadline* until) { return check(clock, until), join(thread, result, kUntilDeadline); }
RIFFLE_REPLACES(pthread_detach, int, long thread) { return __riffle_detach(thread), 0; }
RIFFLE_REPLACES(pthread_self, long) { return thread_id(__riffle_self()); }
RIFFLE_REPLACES(pthread_equal, int, long a, long b) { return a == b; }
RIFFLE_REPLACES(pthread_exit, void, void* result) { thread_results[__riffle_self()] = result, ThisThread::get().exiting = true, unwind_thread(); }
RIFFLE_REPLACES(__pthread_unwind_next, void, void*) { unwind_thread(); }
RIFFLE_REPLACES(pthread_once, int, int* flag, void (*function)()) { return once(flag, function), 0; }
RIFFLE_REPLACES(pthread_setcancelstate, int, int next, int* old) { return exchange_setting<0>(next, old); }
RIFFLE_REPLACES(pthread_setcanceltype, int, int next, int* old) { return exchange_setting<1>(next, old); }

RIFFLE_REPLACES(pthread_key_create, int, unsigned* key, void (*destructor)(void*)) { return keys.create(key, destructor); }
RIFFLE_REPLACES(pthread_key_delete, int, unsigned key) { return keys.remove(key); }
RIFFLE_REPLACES(pthread_getspecific, void*, unsigned key) { return Keys::get(key); }
RIFFLE_REPLACES(pthread_setspecific, int, unsigned key, void* value) { return keys.set(key, value); }

RIFFLE_REPLACES(mtx_init, int, PosixMutex* mutex, int kind) { return assign(&mutex->kind, kind & 1); }
RIFFLE_REPLACES(mtx_destroy, void, PosixMutex* mutex) { wind_up(mutex); }
RIFFLE_REPLACES(mtx_lock, int, PosixMutex* mutex) { return as_c11(mutex->lock()); }
RIFFLE_REPLACES(mtx_unlock, int, PosixMutex* mutex) { return as_c11(mutex->unlock()); }
RIFFLE_REPLACES(mtx_trylock, int, PosixMutex* mutex) { return as_c11(mutex->lock(kMayFailSpuriously)); }
RIFFLE_REPLACES(mtx_timedlock, int, PosixMutex* mutex, const Deadline* until) { return check(until), as_c11(mutex->lock(kUntilDeadline)); }
RIFFLE_REPLACES(cnd_init, int, void* condition) { return happens<kBegin>(condition), 0; }
RIFFLE_REPLACES(cnd_destroy, void, char* condition) { wind_up(condition); }
RIFFLE_REPLACES(cnd_signal, int, void* condition) { return __riffle_notify(condition, 0), 0; }
RIFFLE_REPLACES(cnd_broadcast, int, void* condition) { return __riffle_notify(condition, 1), 0; }
RIFFLE_REPLACES(cnd_wait, int, void* condition, PosixMutex* mutex) { return as_c11(mutex->wait(condition, 0)); }
RIFFLE_REPLACES(cnd_timedwait, int, void* condition, PosixMutex* mutex, const Deadline* until) { return check(until), as_c11(mutex->wait(condition, __riffle_timeouts())); }
RIFFLE_REPLACES(thrd_create, int, long* thread, int (*function)(void*), void* argument) { return create(thread, false, function, argument); }
RIFFLE_REPLACES(thrd_join, int, long thread, int* result) {
  void* word = nullptr;
  const int error = join(thread, result ? &word : nullptr, kForever);
  if (result && error == 0) *result = static_cast<int>(reinterpret_cast<long>(word));
  return as_c11(error);
}
RIFFLE_REPLACES(thrd_detach, int, long thread) { return __riffle_detach(thread), 0; }
RIFFLE_REPLACES(thrd_current, long) { return thread_id(__riffle_self()); }
RIFFLE_REPLACES(thrd_equal, int, long a, long b) { return a == b; }
RIFFLE_REPLACES(thrd_exit, void, int result) { __riffle_model_pthread_exit(reinterpret_cast<void*>(long{result})); }
RIFFLE_REPLACES(call_once, void, int* flag, void (*function)()) { once(flag, function); }
RIFFLE_REPLACES(tss_create, int, unsigned* key, void (*destructor)(void*)) { return keys.create(key, destructor); }
RIFFLE_REPLACES(tss_delete, void, unsigned key) { keys.remove(key); }
RIFFLE_REPLACES(tss_get, void*, unsigned key) { return Keys::get(key); }
RIFFLE_REPLACES(tss_set, int, unsigned key, void* value) { return keys.set(key, value); }
// clang-format on

// For the extractor's own code.
RIFFLE_REPLACES(enter, void, void* strand) { enter(strand); }
RIFFLE_REPLACES(await_handler, void, void* word) {
  const Seating seating;
  if (Job* job = job_in(word)) job->finish();
}
RIFFLE_REPLACES(frame_transfer, void, void* frame) {
  if (frame) run_at_once<run_frames>(frame);
}
RIFFLE_REPLACES(frame_resume, void, void* frame) {
  frame ? run_at_once<run_frames>(frame) : __riffle_unsupported(nullptr, "resuming a null handle");
}
RIFFLE_REPLACES(frame_destroy, void, void* frame) {
  if (Job* job = job_in(frame)) return job->abandon();
  if (__riffle_is_object(frame)) static_cast<Frame*>(frame)->destroy(frame);
}
RIFFLE_REPLACES(start_eagerly, void, void* word) {
  if (Job* job = job_in(word)) job->start();
}

}  // namespace __riffle
