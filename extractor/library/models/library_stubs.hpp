// What the stubs of a library's functions call: see prepare/lock_effects.cpp, hidden_state.cpp and unknown_locks.cpp.
#pragma once
#pragma clang system_header

#include "text.hpp"

namespace __riffle {

/// As LockEffect::Kind.
enum LockEffect { kAcquire, kTry, kRelease, kKeep };

/// The locks of a scoped guard, in its shadow.
struct Guarded {
  static constexpr int kCapacity = 4;

  static Guarded& of(const void* guard) { return *static_cast<Guarded*>(__riffle_shadow(guard)); }

  void* locks[kCapacity];
};

/// A guard that may be given no lock takes a null pointer.
RIFFLE_REPLACES(riffle_use_lock, int, void* lock, int effect, int mode) {
  if (!lock || effect == kKeep) return 1;
  if (effect == kTry) return __riffle_try_lock(lock, mode, 1);
  if (effect == kRelease) return __riffle_unlock(lock, kAsHeld), 1;
  return __riffle_lock(lock, mode == kShared ? kShared | kNoReentry : mode), 1;
}

RIFFLE_REPLACES(riffle_keep_lock, void, void** guard, int has_field, int index, void* lock) {
  if (index >= Guarded::kCapacity) return __riffle_unsupported(nullptr, "a guard of more than 4 locks");
  Guarded::of(guard).locks[index] = lock;
  if (has_field && index == 0) *guard = lock;
}

RIFFLE_REPLACES(riffle_use_guard, int, void** guard, int has_field, int effect, int mode) {
  int done = 1;
  for (int index = 0; index < Guarded::kCapacity; ++index) {
    void* lock = has_field && index == 0 && !Guarded::of(guard).locks[0] ? *guard : Guarded::of(guard).locks[index];
    if (!lock) break;
    if (effect != kRelease || __riffle_holds(lock)) done &= __riffle_model_riffle_use_lock(lock, effect, mode);
  }
  return done;
}

RIFFLE_REPLACES(riffle_text, long, const char* letters, long length) { return letters ? text_at(letters, length) : 0; }

RIFFLE_REPLACES(riffle_is_first_reading, int, long value) { return is_first_reading(value); }

/// A door is a word that says which thread is between two calls on an object. A guard's own word comes before it.
RIFFLE_REPLACES(riffle_door_of, long*, void* object, long* of_class) {
  return __riffle_is_object(object) ? static_cast<long*>(__riffle_shadow(object)) + Guarded::kCapacity : of_class;
}

RIFFLE_REPLACES(riffle_pass_door, void, long* door) {
  if (!door || __riffle_in_setup()) return;
  const long self = __riffle_self();
  long inside = 0;
  if (__atomic_compare_exchange_n(door, &inside, self, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) return;
  if (inside == self) return __atomic_store_n(door, 0, __ATOMIC_SEQ_CST);
  __riffle_wider(
      "Two threads are between calls on one object of a library, which may be a lock. If it is, say so with "
      "riffle::mutex_class; if not, name its functions in riffle::ignore.");
  always_counts();
}

}  // namespace __riffle
