// Stop sources, their tokens and their callbacks.
#pragma once
#pragma clang system_header

#include "handles.hpp"

namespace __riffle {

struct Stop;

struct StopCallback {
  void (*call)(StopCallback*);
  Stop* stop;  // null unless it was registered
  StopCallback* next;
  long caller;  // the thread that has taken it off the list
  int done;
};

/// What a stop source shares with its copies and tokens. Its address is the lock of its callbacks.
struct Stop {
  int requested;
  int sources;
  const void* condition;  // that a waiter with its token sleeps on
  StopCallback* callbacks;

  static Stop* create() { return make<Stop>(Stop{0, 1, nullptr, nullptr}); }
  static Stop* add_sources(Stop* stop, int more) {
    if (Stop* known = held<Stop>(stop)) __atomic_fetch_add(&known->sources, more, __ATOMIC_SEQ_CST);
    return stop;
  }
  static bool is_set(const Stop* stop) {
    if (const Stop* known = held<Stop>(stop)) return __atomic_load_n(&known->requested, __ATOMIC_SEQ_CST);
    return !__riffle_is_known(reinterpret_cast<long>(stop)) && unknown<bool>();
  }
  static bool request(Stop* any) {
    Stop* stop = held<Stop>(any);
    if (!stop) return any && unknown<bool>();
    if (__atomic_exchange_n(&stop->requested, 1, __ATOMIC_SEQ_CST)) return false;
    if (const void* waiters = __atomic_load_n(&stop->condition, __ATOMIC_SEQ_CST)) __riffle_notify(waiters, 1);
    if (__riffle_mentions("__riffle_add_stop_callback")) stop->run_callbacks();
    return true;
  }

  void run_callbacks() {
    __riffle_assume("The callbacks of a stop token run newest first.");
    for (;;) {
      __riffle_lock(this, kExclusive);
      StopCallback* callback = callbacks;
      if (callback) {
        callbacks = callback->next;
        callback->caller = __riffle_self();
      }
      __riffle_unlock(this, kExclusive);
      if (!callback) return;
      callback->call(callback);
      __atomic_store_n(&callback->done, 1, __ATOMIC_SEQ_CST);
    }
  }

  /// Waits for it if another thread is calling it.
  void remove(StopCallback* callback) {
    __riffle_lock(this, kExclusive);
    const long caller = callback->caller;
    StopCallback** link = &callbacks;
    while (caller == 0 && *link != callback) link = &(*link)->next;
    if (caller == 0) *link = callback->next;
    __riffle_unlock(this, kExclusive);
    if (caller != 0 && caller != __riffle_self()) __riffle_await(&callback->done, kNonZero);
  }
};

extern "C" inline void __riffle_add_stop_callback(Stop* any, StopCallback* callback) {
  Stop* stop = held<Stop>(any);
  if (!stop) {
    if (any) __riffle_unsupported(nullptr, "a stop_callback on a token that riffle did not see being made");
    return;
  }
  __riffle_lock(stop, kExclusive);
  const bool late = Stop::is_set(stop);
  if (!late) {
    callback->stop = stop;
    callback->next = stop->callbacks;
    stop->callbacks = callback;
  }
  __riffle_unlock(stop, kExclusive);
  if (late) callback->call(callback);
}

namespace stop_token {
struct construct {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { as<Stop*>(self) = nullptr; }
  RIFFLE_MODEL(class S, class Other)(Result<R>, S* self, Other&& other) {
    as<Stop*>(self) = __is_lvalue_reference(Other) ? as<Stop*>(&other) : take(as<Stop*>(&other));
  }
};
struct assign {
  RIFFLE_MODEL(class S, class Other)(Result<R>, S* self, Other&& other) {
    construct::run(Result<void>(), self, RIFFLE_PASS(other));
    return *self;
  }
};
struct stop_requested {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return Stop::is_set(as<Stop*>(self)); }
};
struct stop_possible {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    const Stop* stop = held<Stop>(as<Stop*>(self));
    if (!stop) return as<Stop*>(self) != nullptr;
    return __atomic_load_n(&stop->sources, __ATOMIC_SEQ_CST) != 0 || Stop::is_set(stop);
  }
};
using swap = OneWord<Stop*>::swap;
using equal = OneWord<Stop*>::Compare<true>;
using destroy = nothing;
}  // namespace stop_token

namespace stop_source {
template <class S, class Other>
Stop* source_from(Other&& other) {
  if constexpr (!__is_same(Bare<Other>, S)) {
    return nullptr;
  } else {
    return __is_lvalue_reference(Other) ? Stop::add_sources(as<Stop*>(&other), 1) : take(as<Stop*>(&other));
  }
}

struct construct {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { as<Stop*>(self) = Stop::create(); }
  RIFFLE_MODEL(class S, class Other)(Result<R>, S* self, Other&& other) {
    as<Stop*>(self) = source_from<S>(RIFFLE_PASS(other));
  }
};
struct destroy {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { Stop::add_sources(as<Stop*>(self), -1); }
};
struct assign {
  RIFFLE_MODEL(class S, class Other)(Result<R>, S* self, Other&& other) {
    Stop* next = source_from<S>(RIFFLE_PASS(other));
    Stop::add_sources(as<Stop*>(self), -1);
    as<Stop*>(self) = next;
    return *self;
  }
};
struct request_stop {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return Stop::request(as<Stop*>(self)); }
};
using get_token = OneWord<Stop*>::copy;
using stop_possible = OneWord<Stop*>::is_set;
using stop_token::equal;
using stop_token::stop_requested;
using stop_token::swap;
}  // namespace stop_source

namespace stop_callback {
template <class F>
struct Registered : StopCallback {
  template <class Given>
  explicit Registered(Given&& given) : StopCallback{&invoke}, function(RIFFLE_PASS(given)) {}
  static void invoke(StopCallback* self) noexcept { static_cast<F&&>(static_cast<Registered*>(self)->function)(); }

  F function;
};

struct construct {
  RIFFLE_MODEL(class S, class Token, class F)(Result<R>, S* self, Token&& token, F&& function) {
    StopCallback* callback = make<Registered<typename S::callback_type>>(RIFFLE_PASS(function));
    as<StopCallback*>(self) = callback;
    __riffle_add_stop_callback(as<Stop*>(&token), callback);
  }
};
struct destroy {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    auto* callback = held<Registered<typename S::callback_type>>(as<StopCallback*>(self));
    if (!callback) return;
    if (callback->stop) callback->stop->remove(callback);
    __riffle::unmake(callback);
  }
};
}  // namespace stop_callback

}  // namespace __riffle
