// Mutexes and waits. Their state is the search's, kept under their address.
#pragma once
#pragma clang system_header

#include "clocks.hpp"
#include "stop_tokens.hpp"

namespace __riffle {

/// As in Linux.
enum Errno { kNotPermitted = 1, kTryAgain = 11, kBusy = 16, kInvalid = 22, kWouldDeadlock = 35, kTimedOut = 110 };

/// A second lock, which a writer holds while it waits, where that keeps new readers out.
inline const void* turnstile_of(const void* mutex) { return static_cast<const char*>(mutex) + 1; }

RIFFLE_DETECT(kHasReaders, decltype(some<T>().lock_shared()));

template <int Mode>
struct Locking {
  struct lock {
    RIFFLE_MODEL(class S)(Result<R>, S* self) {
      constexpr bool kPrefersWriters = kLibcxx && kHasReaders<S>;
      if (kPrefersWriters) __riffle_lock(turnstile_of(self), kExclusive);
      __riffle_lock(self, Mode == kShared ? Mode | kNoReentry : Mode);
      if (kPrefersWriters) __riffle_unlock(turnstile_of(self), kExclusive);
    }
  };
  struct try_lock {
    RIFFLE_MODEL(class S)(Result<R>, S* self) { return __riffle_try_lock(self, Mode, 1) != 0; }
  };
  struct timed_lock {
    RIFFLE_MODEL(class S, class Time)(Result<R>, S* self, const Time& limit) {
      if (__riffle_timeouts()) return Timer().unless(__riffle_try_lock(self, Mode, 1) != 0, limit);
      lock::run(Result<void>(), self);
      return true;
    }
  };
  struct unlock {
    RIFFLE_MODEL(class S)(Result<R>, S* self) { __riffle_unlock(self, Mode); }
  };
};

struct own_address {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return reinterpret_cast<R>(self); }
};

namespace mutex {
using construct = begin_life;
using destroy = end_life;
using lock = Locking<kExclusive>::lock;
using try_lock = Locking<kExclusive>::try_lock;
using try_lock_for = Locking<kExclusive>::timed_lock;
using try_lock_until = try_lock_for;
using unlock = Locking<kExclusive>::unlock;
using lock_shared = Locking<kShared>::lock;
using try_lock_shared = Locking<kShared>::try_lock;
using try_lock_shared_for = Locking<kShared>::timed_lock;
using try_lock_shared_until = try_lock_shared_for;
using unlock_shared = Locking<kShared>::unlock;
using native_handle = own_address;
using other = unsupported_synchronization;
}  // namespace mutex

namespace recursive_mutex {
/// Sets the kind, for the pthread functions that are given its native handle; see posix.hpp.
struct construct {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { as<int[5]>(self)[4] = 1; }
};
using destroy = end_life;
using lock = Locking<kRecursive>::lock;
using try_lock = Locking<kRecursive>::try_lock;
using try_lock_for = Locking<kRecursive>::timed_lock;
using try_lock_until = try_lock_for;
using unlock = Locking<kRecursive>::unlock;
using native_handle = own_address;
using other = unsupported_synchronization;
}  // namespace recursive_mutex

template <int All>
struct Notify {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { __riffle_notify(self, All); }
};

namespace condition {
/// False if it timed out.
template <class Lock>
bool sleep(const void* self, Lock& lock, int timed, Stop* stop = nullptr) {
  __riffle_enqueue(self);
  lock.unlock();
  // A stop that came before this thread joined the waiters must not be lost.
  if (Stop::is_set(stop)) __riffle_notify(self, 1);
  const bool woken = __riffle_sleep(self, timed, 1);
  lock.lock();
  return woken;
}

template <class Lock, class Ready>
bool sleep_until(const void* self, Lock& lock, int timed, Ready& ready, Stop* stop = nullptr) {
  if (stop) {
    const void* earlier = __atomic_exchange_n(&stop->condition, self, __ATOMIC_SEQ_CST);
    if (earlier && earlier != self) __riffle_unsupported(nullptr, "waiting on two conditions with one stop token");
  }
  while (!ready()) {
    if (Stop::is_set(stop)) return static_cast<bool>(ready());
    if (!sleep(self, lock, timed, stop)) return static_cast<bool>(ready());
  }
  return true;
}

using construct = begin_life;
using destroy = end_life;
using notify_one = Notify<0>;
using notify_all = Notify<1>;
using native_handle = own_address;
using other = unsupported_synchronization;

struct wait {
  RIFFLE_MODEL(class S, class L)(Result<R>, S* self, L& lock) { sleep(self, lock, 0); }
  RIFFLE_MODEL(class S, class L, class P)(Result<R>, S* self, L& lock, P&& ready) { sleep_until(self, lock, 0, ready); }
  RIFFLE_MODEL(class S, class L, class Token, class P)(Result<R>, S* self, L& lock, Token&& token, P&& ready) {
    return sleep_until(self, lock, 0, ready, as<Stop*>(&token));
  }
};

struct wait_for {
  RIFFLE_MODEL(class S, class L, class Time)(Result<R>, S* self, L& lock, const Time& limit) {
    return Timer().unless(sleep(self, lock, __riffle_timeouts()), limit) ? R::no_timeout : R::timeout;
  }
  RIFFLE_MODEL(class S, class L, class Time, class P)(Result<R>, S* self, L& lock, const Time& limit, P&& ready) {
    return Timer().unless(sleep_until(self, lock, __riffle_timeouts(), ready), limit);
  }
  RIFFLE_MODEL(class S, class L, class Token, class Time, class P)
  (Result<R>, S* self, L& lock, Token&& token, const Time& limit, P&& ready) {
    Stop* stop = as<Stop*>(&token);
    const Timer timer;
    const bool met = sleep_until(self, lock, __riffle_timeouts(), ready, stop);
    if (!stop) timer.unless(met, limit);
    return met;
  }
};
using wait_until = wait_for;
}  // namespace condition

namespace atomic {
using notify_one = Notify<0>;
using notify_all = Notify<1>;

struct wait {
  RIFFLE_MODEL(class S, class T, class Order)(Result<R>, S* self, T&& old, Order order) {
    constexpr int kSize = sizeof old <= 2 ? sizeof old : sizeof old <= 4 ? 4 : 8;
    if constexpr (sizeof old > kSize) __riffle_unsupported(nullptr, "waiting on an atomic of more than 8 bytes");
    using Word = __type_pack_element<kSize / 2 - kSize / 8, signed char, short, int, long>;
    Word word = 0;
    __builtin_memcpy(&word, &old, sizeof old < kSize ? sizeof old : kSize);
    while (__atomic_load_n(&as<Word>(self), static_cast<int>(order)) == word) {
      if (__riffle_park(self, kSize, word)) __riffle_sleep(self, 0, 0);
    }
  }
};
}  // namespace atomic

namespace atomic_ref {
template <class Model>
struct OnTarget {
  RIFFLE_MODEL(class S, class... A)(Result<R> result, S* self, A&&... arguments) {
    Model::run(result, as<char*>(self), RIFFLE_PASS(arguments)...);
  }
};
using notify_one = OnTarget<atomic::notify_one>;
using notify_all = OnTarget<atomic::notify_all>;
using wait = OnTarget<atomic::wait>;
}  // namespace atomic_ref

// A semaphore and a latch are a count in their first word, which is where the libraries' constant
// initializers put it too.
struct set_count {
  RIFFLE_MODEL(class S, class N)(Result<R>, S* self, N count) { as<int>(self) = count; }
};

template <bool Spurious>
bool try_take(int* count) {
  int seen = __atomic_load_n(count, __ATOMIC_SEQ_CST);
  while (seen > 0) {
    const int expected = seen;
    if (__atomic_compare_exchange_n(count, &seen, seen - 1, Spurious, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) return true;
    if (Spurious && seen == expected) return false;
  }
  return false;
}

inline bool take_in_time(int* count) {
  if (__riffle_timeouts()) return try_take<false>(count);
  __riffle_await(count, kPositiveThenDecrement);
  return true;
}

namespace semaphore {
using construct = set_count;
using destroy = nothing;
using max = native;
using other = unsupported_synchronization;
struct release {
  RIFFLE_MODEL(class S, class N)(Result<R>, S* self, N count) {
    __atomic_fetch_add(&as<int>(self), count, __ATOMIC_SEQ_CST);
  }
};
struct acquire {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { __riffle_await(self, kPositiveThenDecrement); }
};
struct try_acquire {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return try_take<true>(&as<int>(self)); }
};
struct try_acquire_for {
  RIFFLE_MODEL(class S, class Time)(Result<R>, S* self, const Time& limit) {
    return Timer().unless(take_in_time(&as<int>(self)), limit);
  }
};
using try_acquire_until = try_acquire_for;
}  // namespace semaphore

namespace latch {
using construct = set_count;
using destroy = nothing;
using max = native;
struct count_down {
  RIFFLE_MODEL(class S, class N)(Result<R>, S* self, N count) {
    __atomic_fetch_sub(&as<int>(self), count, __ATOMIC_SEQ_CST);
  }
};
struct wait {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { __riffle_await(self, kZero); }
};
struct try_wait {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    // [thread.latch.class] lets it fail spuriously, as a weak compare-exchange does.
    int zero = 0;
    return __atomic_compare_exchange_n(&as<int>(self), &zero, 0, true, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
  }
};
struct arrive_and_wait {
  RIFFLE_MODEL(class S, class N)(Result<R> result, S* self, N count) {
    count_down::run(result, self, count);
    wait::run(result, self);
  }
};
}  // namespace latch

struct Barrier {
  static constexpr long kDrop = 1L << 32;

  long expected;
  long arrived;  // and above that, how many of them have dropped out
  int phase;
  void (*complete)(void*);
  void (*end_completion)(void*);
  void* completion;

  /// The phase that this arrives at.
  int arrive(long update) {
    const int before = __atomic_load_n(&phase, __ATOMIC_SEQ_CST);
    const long needed = __atomic_load_n(&expected, __ATOMIC_SEQ_CST);
    if (__atomic_add_fetch(&arrived, update, __ATOMIC_SEQ_CST) % kDrop != needed) return before;
    complete(completion);
    const long dropped = __atomic_exchange_n(&arrived, 0, __ATOMIC_SEQ_CST) / kDrop;
    if (dropped != 0) __atomic_store_n(&expected, needed - dropped, __ATOMIC_SEQ_CST);
    __atomic_store_n(&phase, 1 - before, __ATOMIC_SEQ_CST);
    __riffle_notify(&phase, 1);
    return before;
  }
  void wait(int arrival) {
    while (__atomic_load_n(&phase, __ATOMIC_SEQ_CST) == arrival) {
      if (__riffle_park(&phase, sizeof phase, arrival)) __riffle_sleep(&phase, 0, 0);
    }
  }
};

namespace barrier {
using max = native;
using other = unsupported_synchronization;
struct construct {
  RIFFLE_MODEL(class S, class N, class F)(Result<R>, S* self, N count, F&& completion) {
    const auto complete = [](void* function) { (*static_cast<Bare<F>*>(function))(); };
    const auto end = [](void* function) { __riffle::unmake(static_cast<Bare<F>*>(function)); };
    as<Barrier*>(self) = make<Barrier>(Barrier{count, 0, 0, complete, end, make<Bare<F>>(RIFFLE_PASS(completion))});
  }
};
struct destroy {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    if (Barrier* state = held<Barrier>(as<Barrier*>(self))) state->end_completion(state->completion);
  }
};
struct arrive {
  RIFFLE_MODEL(class S, class N)(Result<R>, S* self, N update) {
    return __builtin_bit_cast(R, static_cast<unsigned char>(as<Barrier*>(self)->arrive(update)));
  }
};
struct wait {
  RIFFLE_MODEL(class S, class Token)(Result<R>, S* self, Token&& token) {
    as<Barrier*>(self)->wait(as<unsigned char>(&token));
  }
};
struct arrive_and_wait {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    Barrier* state = as<Barrier*>(self);
    state->wait(state->arrive(1));
  }
};
struct arrive_and_drop {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { as<Barrier*>(self)->arrive(Barrier::kDrop + 1); }
};
}  // namespace barrier

/// `flag` is 4 bytes: 0 at first, and 1 once a call has returned.
template <class F>
void once(int* flag, F&& call) {
  const auto unlock = [flag] { __riffle_unlock(flag, kExclusive); };
  __riffle_lock(flag, kExclusive);
  const Finally<decltype(unlock)> guard{unlock};
  if (*flag != 0) return;
  call();
  *flag = 1;
}

namespace functions {
struct call_once {
  RIFFLE_MODEL(class Flag, class... A)(Result<R>, Flag& flag, A&&... call) {
    once(&as<int>(&flag), [&] { __riffle::invoke<void>(RIFFLE_PASS(call)...); });
  }
};
using yield = nothing;
}  // namespace functions

namespace unmodelled {
using other = unsupported_synchronization;
}  // namespace unmodelled

}  // namespace __riffle
