// Mutexes, semaphores and one-time initialization, with their state kept in the program's own objects. Releasing is not
// a step: nobody can tell a lock that is released a little earlier, since a try_lock may fail in any case.
#include <pthread.h>
#include <semaphore.h>

#include <cerrno>
#include <cstdint>

#include "fiber.hpp"
#include "history.hpp"
#include "memory.hpp"
#include "sharing.hpp"

namespace {

using namespace native;

// The C++ runtime's own locks lie outside the state, and are never held across a step.
bool is_scheduled(const void* object) { return running != nullptr && offset_of(object) != kNowhere; }

int self() { return number_of(*running) + 1; }

enum class Attempt { Wait, Try };

template <class Condition>
bool acquire(Attempt attempt, const Condition& available) {
  if (attempt == Attempt::Wait) {
    pause_until(available);
    return true;
  }
  constexpr std::uint32_t kSucceed = 1, kFail = 2;
  return pause([&] { return available() ? Moves{kSucceed, kFail} : Moves{kFail, 0}; }) == 0;
}

int lock(pthread_mutex_t* mutex, Attempt attempt) {
  if (!is_scheduled(mutex)) return 0;
  auto& state = mutex->__data;
  const int reentrant_owner = state.__kind == PTHREAD_MUTEX_RECURSIVE ? self() : 0;
  if (!acquire(attempt, [&] { return state.__owner == 0 || state.__owner == reentrant_owner; })) return EBUSY;
  state.__owner = self();
  ++state.__count;
  acquire_from(mutex);
  running->held_exclusive |= lock_bit(mutex);
  return 0;
}

int lock_to_read(pthread_rwlock_t* mutex, Attempt attempt) {
  if (!is_scheduled(mutex)) return 0;
  auto& state = mutex->__data;
  if (!acquire(attempt, [&] { return state.__cur_writer == 0; })) return EBUSY;
  ++state.__readers;
  acquire_from(&state.__cur_writer);
  running->held_shared |= lock_bit(mutex);
  return 0;
}

int lock_to_write(pthread_rwlock_t* mutex, Attempt attempt) {
  if (!is_scheduled(mutex)) return 0;
  auto& state = mutex->__data;
  if (!acquire(attempt, [&] { return state.__cur_writer == 0 && state.__readers == 0; })) return EBUSY;
  state.__cur_writer = self();
  acquire_from(&state.__cur_writer);
  acquire_from(&state.__readers);
  running->held_exclusive |= lock_bit(mutex);
  return 0;
}

// The ABI has compiled code test the first byte of a static's guard.
struct Once {
  bool done;
  bool busy;
};

bool begin_once(Once* once) {
  if (is_scheduled(once)) pause_until([once] { return !once->busy; });
  acquire_from(once);
  once->busy = !once->done;
  return once->busy;
}

void end_once(Once* once, bool done) {
  if (is_scheduled(once)) yield();
  release_to(once);
  *once = {.done = done, .busy = false};
}

unsigned& count_of(sem_t* semaphore) { return *reinterpret_cast<unsigned*>(semaphore); }

}  // namespace

extern "C" {

int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept { return lock(mutex, Attempt::Wait); }
int pthread_mutex_trylock(pthread_mutex_t* mutex) noexcept { return lock(mutex, Attempt::Try); }

int pthread_mutex_unlock(pthread_mutex_t* mutex) noexcept {
  if (!is_scheduled(mutex)) return 0;
  auto& state = mutex->__data;
  if (state.__owner != self()) fail("crash");
  if (--state.__count > 0) return 0;
  state.__owner = 0;
  release_to(mutex);
  running->held_exclusive &= ~lock_bit(mutex);
  return 0;
}

int pthread_rwlock_rdlock(pthread_rwlock_t* mutex) noexcept { return lock_to_read(mutex, Attempt::Wait); }
int pthread_rwlock_tryrdlock(pthread_rwlock_t* mutex) noexcept { return lock_to_read(mutex, Attempt::Try); }
int pthread_rwlock_wrlock(pthread_rwlock_t* mutex) noexcept { return lock_to_write(mutex, Attempt::Wait); }
int pthread_rwlock_trywrlock(pthread_rwlock_t* mutex) noexcept { return lock_to_write(mutex, Attempt::Try); }

int pthread_rwlock_unlock(pthread_rwlock_t* mutex) noexcept {
  if (!is_scheduled(mutex)) return 0;
  auto& state = mutex->__data;
  // Readers are not ordered among themselves.
  release_to(state.__cur_writer == self() ? static_cast<void*>(&state.__cur_writer) : &state.__readers);
  if (state.__cur_writer == self()) {
    state.__cur_writer = 0;
  } else if (state.__readers-- == 0) {
    fail("crash");
  }
  running->held_exclusive &= ~lock_bit(mutex);
  running->held_shared &= ~lock_bit(mutex);
  return 0;
}

int pthread_once(pthread_once_t* flag, void (*initialize)()) {
  Once* once = reinterpret_cast<Once*>(flag);
  if (!begin_once(once)) return 0;
  try {
    initialize();
  } catch (...) {
    end_once(once, false);
    throw;
  }
  end_once(once, true);
  return 0;
}

int __cxa_guard_acquire(Once* guard) { return begin_once(guard) ? 1 : 0; }
void __cxa_guard_release(Once* guard) { end_once(guard, true); }
void __cxa_guard_abort(Once* guard) { end_once(guard, false); }

int sem_init(sem_t* semaphore, int, unsigned count) noexcept {
  count_of(semaphore) = count;
  return 0;
}

int sem_wait(sem_t* semaphore) {
  pause_until([semaphore] { return count_of(semaphore) > 0; });
  --count_of(semaphore);
  acquire_from(semaphore);
  return 0;
}

int sem_post(sem_t* semaphore) noexcept {
  yield();
  ++count_of(semaphore);
  release_to(semaphore);
  return 0;
}
}
