// What the models of third parties' locks have in common.
#pragma once
#pragma clang system_header

#include "locks.hpp"

// A program mentions one of these only if it uses the operation, so that others do not pay for it.
extern "C" inline void __riffle_has_readers() {}
extern "C" inline void __riffle_has_upgrades() {}

namespace __riffle {

/// How long a call waits for its lock.
enum Patience { kNoWait, kMayFailSpuriously, kUntilDeadline, kForever };

inline bool acquire(const void* mutex, int mode, Patience patience) {
  if (patience == kForever || (patience == kUntilDeadline && !__riffle_timeouts()))
    return __riffle_lock(mutex, mode), true;
  return __riffle_try_lock(mutex, mode & ~kNoReentry, patience == kMayFailSpuriously);
}

/// A reader-writer lock in which a writer that waits keeps new readers out, and whose readers may become writers.
///
/// A writer holds the turnstile while it waits. It also holds the *right to write*, as does a reader that may upgrade,
/// so that no other writer comes between the unlock and the lock of an upgrade or a downgrade.
struct WritersFirst {
  const void* turnstile() const { return turnstile_of(this); }
  const void* right() const { return turnstile_of(turnstile()); }
  static bool has_readers() { return __riffle_mentions("__riffle_has_readers"); }
  static bool has_upgrades() { return __riffle_mentions("__riffle_has_upgrades"); }

  bool write(Patience patience) const {
    const bool waits = has_readers() && patience >= kUntilDeadline;
    if (waits && !acquire(turnstile(), kExclusive, patience)) return false;
    const bool may = !has_upgrades() || acquire(right(), kExclusive, patience);
    const bool taken = may && acquire(this, kExclusive, patience);
    if (has_upgrades() && may && !taken) __riffle_unlock(right(), kExclusive);
    if (waits) __riffle_unlock(turnstile(), kExclusive);
    return taken;
  }
  void end_writing() const {
    if (has_upgrades()) __riffle_unlock(right(), kExclusive);
    __riffle_unlock(this, kExclusive);
  }
  bool read(Patience patience) const { return pass(this, kShared, patience); }
  void end_reading() const { __riffle_unlock(this, kShared); }

  bool intend(Patience patience) const { return __riffle_has_upgrades(), pass(right(), kExclusive, patience); }
  void end_intending() const { __riffle_unlock(right(), kExclusive); }
  bool intent_to_writing(Patience patience) const { return acquire(this, kExclusive, patience); }
  void writing_to_intent() const { __riffle_has_upgrades(), __riffle_unlock(this, kExclusive); }
  void intent_to_reading() const { __riffle_has_readers(), __riffle_lock(this, kShared), end_intending(); }
  bool reading_to_intent(Patience patience) const {
    __riffle_has_upgrades();
    return acquire(right(), kExclusive, patience) && (end_reading(), true);
  }
  void writing_to_reading() const { writing_to_intent(), intent_to_reading(); }

 private:
  bool pass(const void* lock, int mode, Patience patience) const {
    __riffle_has_readers();
    if (!acquire(turnstile(), kShared, patience)) return false;
    const bool taken = acquire(lock, mode, patience);
    __riffle_unlock(turnstile(), kShared);
    return taken;
  }
};

/// A member that takes a lock, whatever its time limit is.
template <int Mode, Patience How>
struct Take {
  RIFFLE_MODEL(class S, class... Limit)(Result<R>, S* self, const Limit&...) {
    return static_cast<R>(acquire(self, Mode, How));
  }
};

/// A member that is one of WritersFirst's.
template <bool (WritersFirst::*Step)(Patience) const, Patience How>
struct Enter {
  RIFFLE_MODEL(class S, class... Limit)(Result<R>, S* self, const Limit&...) {
    return static_cast<R>((as<WritersFirst>(self).*Step)(How));
  }
};
template <void (WritersFirst::*Step)() const>
struct Leave {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return (as<WritersFirst>(self).*Step)(), static_cast<R>(true); }
};

/// Waits until the word is not zero; false if the time ran out first.
inline bool await_flag(const int* flag, bool timed) {
  if (timed && __riffle_timeouts()) return __atomic_load_n(flag, __ATOMIC_SEQ_CST) != 0;
  return __riffle_await(flag, kNonZero), true;
}

/// Holds a lock of a model's own, to the end of the scope.
struct Inside {
  explicit Inside(const void* object) : lock(object) { __riffle_lock(lock, kExclusive); }
  ~Inside() { __riffle_unlock(lock, kExclusive); }
  const void* lock;
};

/// The members that a mutex has under the standard's names, where a try fails only if the lock is held.
namespace plain_mutex {
using namespace mutex;
using try_lock = Take<kExclusive, kNoWait>;
using try_lock_for = Take<kExclusive, kUntilDeadline>;
using try_lock_until = try_lock_for;
}  // namespace plain_mutex

namespace writers_first {
using construct = begin_life;
using destroy = end_life;
using lock = Enter<&WritersFirst::write, kForever>;
using try_lock = Enter<&WritersFirst::write, kNoWait>;
using unlock = Leave<&WritersFirst::end_writing>;
using lock_shared = Enter<&WritersFirst::read, kForever>;
using try_lock_shared = Enter<&WritersFirst::read, kNoWait>;
using unlock_shared = Leave<&WritersFirst::end_reading>;
using other = unsupported_synchronization;
}  // namespace writers_first

}  // namespace __riffle
