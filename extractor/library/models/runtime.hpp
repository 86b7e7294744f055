// The C and C++ runtimes. `__riffle_model_NAME` takes the place of NAME in all units; it is compiled once, in
// a unit of its own.
#pragma once
#pragma clang system_header

#include "clocks.hpp"
#include "futures.hpp"
#include "pointers.hpp"

extern "C" {
/// Says that outside code may call the function with that argument.
void __riffle_probe_at_thread_end(void (*)(void*), void*) noexcept;
}

namespace __riffle {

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

RIFFLE_REPLACES(__cxa_thread_atexit, int, void (*destroy)(void*), void* object, void*) {
  if (ThisThread::get().spawned) {
    Errand::add(ThisThread::get().destructors, destroy, object);
  } else {
    __riffle_probe_at_thread_end(destroy, object);
  }
  return 0;
}

/// By words where it can, since the single bytes of a pointer are not known.
inline bool same_bytes(const void* a, const void* b, long size) {
  if (size % 8 != 0) return __builtin_memcmp(a, b, size) == 0;
  for (long word = 0; word < size / 8; ++word) {
    if (static_cast<const long*>(a)[word] != static_cast<const long*>(b)[word]) return false;
  }
  return true;
}

// The compiler calls these for an atomic that no instruction can handle. As in libatomic, a lock guards it.
inline bool swap_under_lock(long size, void* object, void* old, const void* expected, const void* desired, int order) {
  if (order != __ATOMIC_SEQ_CST)
    __riffle_assume("An atomic of more than 8 bytes is seq_cst, whatever order it is given.");
  __riffle_lock(object, kExclusive);
  const bool equal = !expected || same_bytes(object, expected, size);
  if (old) __builtin_memcpy(old, object, size);
  if (desired && equal) __builtin_memcpy(object, desired, size);
  __riffle_unlock(object, kExclusive);
  return equal;
}
RIFFLE_REPLACES(__atomic_load, void, long size, void* object, void* old, int order) {
  swap_under_lock(size, object, old, nullptr, nullptr, order);
}
RIFFLE_REPLACES(__atomic_store, void, long size, void* object, void* desired, int order) {
  swap_under_lock(size, object, nullptr, nullptr, desired, order);
}
RIFFLE_REPLACES(__atomic_exchange, void, long size, void* object, void* desired, void* old, int order) {
  swap_under_lock(size, object, old, nullptr, desired, order);
}
RIFFLE_REPLACES(__atomic_compare_exchange, bool, long size, void* object, void* expected, void* desired, int order,
                int) {
  return swap_under_lock(size, object, expected, expected, desired, order);
}

// An object of the model has no end, so it can always grow where it is. It moves only to end the old one's life.
RIFFLE_REPLACES(realloc, void*, void* block, long size) {
  if (!block) return __riffle_allocate();
  if (!__riffle_checks_memory()) return block;
  void* moved = __builtin_memcpy(__riffle_allocate(), block, size);
  happens<kFree>(block);
  return moved;
}
RIFFLE_REPLACES(reallocarray, void*, void* block, long count, long size) {
  return __riffle_model_realloc(block, count * size);
}
RIFFLE_REPLACES(posix_memalign, int, void** block, long, long) { return *block = __riffle_allocate(), 0; }

// std::__throw_system_error, in both libraries, and std::__throw_future_error.
RIFFLE_REPLACES(_ZSt20__throw_system_errori, void, int code) { throw_system_error(code); }
RIFFLE_REPLACES(_ZNSt3__120__throw_system_errorEiPKc, void, int code, const char*) { throw_system_error(code); }
RIFFLE_REPLACES(_ZSt20__throw_future_errori, void, int code) { throw_future_error(code); }

// The constructors, the destructors and rethrow_nested of std::nested_exception, whose second word is the exception.
RIFFLE_REPLACES(_ZNSt16nested_exceptionC2Ev, void, void** self) { self[1] = __riffle_caught(); }
RIFFLE_REPLACES(_ZNSt16nested_exceptionC1Ev, void, void** self) { self[1] = __riffle_caught(); }
RIFFLE_REPLACES(_ZNSt16nested_exceptionD2Ev, void, void** self) { Thrown::release(self[1]); }
RIFFLE_REPLACES(_ZNSt16nested_exceptionD1Ev, void, void** self) { Thrown::release(self[1]); }
RIFFLE_REPLACES(_ZNKSt16nested_exception14rethrow_nestedEv, void, void** self) {
  if (!self[1]) __riffle_terminate("rethrow_nested finds no exception, which calls std::terminate");
  __riffle_rethrow(Thrown::retain(self[1]));
}

// For the extractor's own code.
RIFFLE_REPLACES(sleep_for, void, long span) noexcept { Timer().run_out_after(span); }
RIFFLE_REPLACES(retain_exception, void, void* exception) noexcept { Thrown::retain(exception); }
RIFFLE_REPLACES(release_exception, void, void* exception) noexcept { Thrown::release(exception); }
RIFFLE_REPLACES(release_owner, void, Owner* owner) noexcept { Shared{nullptr, owner}.release(); }
RIFFLE_REPLACES(leave_by_exception, void) {
  if (!ThisThread::may_exit() || !ThisThread::get().exiting)
    __riffle_terminate("an exception leaves main or a thread's function, so std::terminate is reached");
  ThisThread::end();
}
RIFFLE_REPLACES(new_or_null, void*, void* (*allocate)(long, long), long size, long alignment) {
#if __cpp_exceptions
  try {
    return allocate(size, alignment);
  } catch (...) {
    return nullptr;
  }
#else
  return allocate(size, alignment);
#endif
}

}  // namespace __riffle
