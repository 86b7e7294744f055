// Threads, stop tokens, futures and exception pointers.
#pragma once
#pragma clang system_header

#include "locks.hpp"

namespace __riffle {

template <class Task>
void run_task(void* task) noexcept {
  static_cast<Task*>(task)->template call<void>();
  unmake(static_cast<Task*>(task));
}

template <class... A>
long launch(A&&... call) {
  using Task = Bound<Decayed<A>...>;
  return __riffle_spawn(run_task<Task>, make<Task>(RIFFLE_PASS(call)...));
}

template <class T>
T take(T& from) {
  const T value = from;
  from = T();
  return value;
}

/// For an object that is one word of state.
template <class Word>
struct OneWord {
  struct construct {
    RIFFLE_MODEL(class S)(Result<R>, S* self) { as<Word>(self) = Word(); }
    RIFFLE_MODEL(class S)(Result<R>, S* self, decltype(nullptr)) { as<Word>(self) = Word(); }
    RIFFLE_MODEL(class S, class Other)(Result<R>, S* self, const Other& other) { as<Word>(self) = as<Word>(&other); }
  };
  struct assign {
    RIFFLE_MODEL(class S, class Other)(Result<R>, S* self, const Other& other) {
      construct::run(Result<void>(), self, other);
      return *self;
    }
  };
  struct swap {
    RIFFLE_MODEL(class S)(Result<R>, S* self, S& other) {
      const Word mine = as<Word>(self);
      as<Word>(self) = as<Word>(&other);
      as<Word>(&other) = mine;
    }
  };
  struct is_set {
    RIFFLE_MODEL(class S)(Result<R>, S* self) { return as<Word>(self) != Word(); }
  };
  struct copy {
    RIFFLE_MODEL(class S)(Result<R>, S* self) { return holding<R>(as<Word>(self)); }
  };
  static Word word(decltype(nullptr)) { return Word(); }
  template <class S>
  static Word word(S* self) {
    return as<Word>(self);
  }
  template <class S>
  static Word word(const S& self) {
    return as<Word>(&self);
  }
  template <bool Equal>
  struct Compare {
    RIFFLE_MODEL(class A, class B)(Result<R>, A&& a, B&& b) { return (word(a) == word(b)) == Equal; }
  };
};

namespace thread {
inline void discard(long handle) {
  if (handle > 0) __riffle_terminate("a joinable std::thread is destroyed or assigned to, which calls std::terminate");
}

template <void (*End)(long)>
struct Release {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    const long handle = as<long>(self);
    if (handle == 0 || handle == __riffle_self()) __riffle_throw_named("St12system_error");
    End(handle);
    as<long>(self) = 0;
  }
};

struct construct {
  RIFFLE_MODEL(class S, class... A)(Result<R>, S* self, A&&... call) {
    if constexpr (sizeof...(A) == 0) {
      as<long>(self) = 0;
    } else if constexpr ((__is_same(Bare<A>, S) && ...)) {
      as<long>(self) = take(as<long>((&call, ...)));
    } else {
      as<long>(self) = __riffle::launch(RIFFLE_PASS(call)...);
    }
  }
};
struct destroy {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { discard(as<long>(self)); }
};
struct assign {
  RIFFLE_MODEL(class S)(Result<R>, S* self, S&& other) {
    discard(as<long>(self));
    as<long>(self) = take(as<long>(&other));
    return *self;
  }
};
struct detach {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    if (as<long>(self) == 0) __riffle_throw_named("St12system_error");
    __riffle_detach(take(as<long>(self)));
  }
};
struct native_handle {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return as<long>(self); }
};
using join = Release<__riffle_join>;
using joinable = OneWord<long>::is_set;
using get_id = OneWord<long>::copy;
using swap = OneWord<long>::swap;
}  // namespace thread

namespace stop_token {
using construct = OneWord<Stop*>::construct;
using assign = OneWord<Stop*>::assign;
using swap = OneWord<Stop*>::swap;
using stop_possible = OneWord<Stop*>::is_set;
using destroy = nothing;
struct stop_requested {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    return __riffle_is_known(as<long>(self)) ? Stop::is_set(as<Stop*>(self)) : unknown<bool>();
  }
};
}  // namespace stop_token

namespace stop_source {
struct construct {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { as<Stop*>(self) = make<Stop>(); }
  RIFFLE_MODEL(class S, class Other)(Result<R>, S* self, const Other& other) {
    as<Stop*>(self) = __is_same(S, Other) ? as<Stop*>(&other) : nullptr;
  }
};
struct request_stop {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return Stop::request(as<Stop*>(self)); }
};
using get_token = OneWord<Stop*>::copy;
using stop_token::assign;
using stop_token::destroy;
using stop_token::stop_possible;
using stop_token::stop_requested;
using stop_token::swap;
}  // namespace stop_source

namespace jthread {
struct Thread {
  long handle;
  Stop* stop;

  void finish() {
    if (handle == 0) return;
    Stop::request(stop);
    __riffle_join(take(handle));
  }
};

template <class Token, class F, class... A>
auto start(int, Stop* stop, F&& function, A&&... arguments) ->
    typename After<decltype(some<Decayed<F>>()(some<Token>(), some<Decayed<A>>()...)), long>::Type {
  return __riffle::launch(RIFFLE_PASS(function), holding<Token>(stop), RIFFLE_PASS(arguments)...);
}
template <class Token, class... A>
long start(long, Stop*, A&&... call) {
  return __riffle::launch(RIFFLE_PASS(call)...);
}

struct construct {
  RIFFLE_MODEL(class S, class... A)(Result<R>, S* self, A&&... call) {
    Thread& thread = as<Thread>(self);
    if constexpr (sizeof...(A) == 0) {
      thread = Thread();
    } else if constexpr ((__is_same(Bare<A>, S) && ...)) {
      thread = take(as<Thread>((&call, ...)));
    } else {
      thread.stop = make<Stop>();
      thread.handle = start<decltype(self->get_stop_token())>(0, thread.stop, RIFFLE_PASS(call)...);
    }
  }
};
struct destroy {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { as<Thread>(self).finish(); }
};
struct assign {
  RIFFLE_MODEL(class S)(Result<R>, S* self, S&& other) {
    as<Thread>(self).finish();
    as<Thread>(self) = take(as<Thread>(&other));
    return *self;
  }
};
struct request_stop {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return Stop::request(as<Thread>(self).stop); }
};
struct get_stop_token {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return holding<R>(as<Thread>(self).stop); }
};
using get_stop_source = get_stop_token;
using swap = OneWord<Thread>::swap;
using thread::detach;
using thread::get_id;
using thread::join;
using thread::joinable;
using thread::native_handle;
}  // namespace jthread

namespace exception {
using construct = OneWord<void*>::construct;
using assign = OneWord<void*>::assign;
using swap = OneWord<void*>::swap;
using to_bool = OneWord<void*>::is_set;
using equal = OneWord<void*>::Compare<true>;
using unequal = OneWord<void*>::Compare<false>;
using destroy = nothing;
}  // namespace exception

/// What a promise and its futures share. A future with no State came from a function with no body.
struct State {
  int ready;
  int satisfied;
  void* value;
  void* error;
  long thread;
  void (*task)(State*, void* arguments);
  void* callable;

  void claim() {
    if (__atomic_exchange_n(&satisfied, 1, __ATOMIC_SEQ_CST)) __riffle_throw_named("St12future_error");
  }
  void publish() { __atomic_store_n(&ready, 1, __ATOMIC_SEQ_CST); }
  void wait() {
    if (thread < 0 && !__atomic_exchange_n(&satisfied, 1, __ATOMIC_SEQ_CST)) task(this, nullptr);
    __riffle_await(&ready, kNonZero);
  }

  template <class T, class F>
  void store(F&& produce) {
    if constexpr (__is_void(T)) {
      produce();
    } else if constexpr (__is_reference(T)) {
      value = const_cast<Bare<T>*>(__builtin_addressof(produce()));
    } else {
      value = make<Bare<T>>(produce());
    }
  }

  template <class F>
  void catching(F&& work) {
#if __cpp_exceptions
    try {
      work();
    } catch (...) {
      error = __riffle_caught();
    }
#else
    work();
#endif
    publish();
  }

  void abandon() {
    if (!__atomic_load_n(&ready, __ATOMIC_SEQ_CST)) catching([] { __riffle_throw_named("St12future_error"); });
  }
};

template <class S>
struct ValueOf;
template <template <class> class Future, class T>
struct ValueOf<Future<T>> {
  using Type = T;
};

namespace future {
RIFFLE_DETECT(kShares, decltype(some<T>().share()));

// The last reference to the state of std::async waits for its thread; a shared_future is taken not to be the last.
template <class S>
void release(S* self) {
  State* state = as<State*>(self);
  if (kShares<S> && __riffle_is_object(state) && state->thread > 0) __riffle_join(state->thread);
}

struct construct {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { as<State*>(self) = nullptr; }
  RIFFLE_MODEL(class S, class Other)(Result<R>, S* self, Other&& other) {
    as<State*>(self) = __is_lvalue_reference(Other) ? as<State*>(&other) : take(as<State*>(&other));
  }
};
struct destroy {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { release(self); }
};
struct assign {
  RIFFLE_MODEL(class S, class Other)(Result<R>, S* self, Other&& other) {
    release(self);
    construct::run(Result<void>(), self, RIFFLE_PASS(other));
    return *self;
  }
};
struct share {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return holding<R>(take(as<State*>(self))); }
};
struct wait {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    if (__riffle_is_object(as<State*>(self))) as<State*>(self)->wait();
  }
};
struct wait_for {
  RIFFLE_MODEL(class S, class Time)(Result<R>, S* self, const Time&) {
    State* state = as<State*>(self);
    if (!__riffle_is_object(state)) return !__riffle_timeouts() || unknown<bool>() ? R::ready : R::timeout;
    if (state->thread >= 0 && !__riffle_timeouts()) state->wait();
    if (__atomic_load_n(&state->ready, __ATOMIC_SEQ_CST)) return R::ready;
    return state->thread < 0 ? R::deferred : R::timeout;
  }
};
struct get {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    State* state = as<State*>(self);
    if (!__riffle_is_object(state)) return unknown<R>();
    state->wait();
    if constexpr (kShares<S>) {
      release(self);
      as<State*>(self) = nullptr;
    }
    if (state->error) __riffle_rethrow(state->error);
    if constexpr (!__is_void(R)) return static_cast<R&&>(*static_cast<Referred<R>*>(state->value));
  }
};
using wait_until = wait_for;
using valid = OneWord<State*>::is_set;
using swap = OneWord<State*>::swap;
}  // namespace future

namespace promise {
template <class S>
State* state_of(S* self) {
  if (!__riffle_is_object(as<State*>(self)))
    __riffle_unsupported(nullptr, "a promise or task that riffle did not see being made");
  return as<State*>(self);
}

struct construct {
  RIFFLE_MODEL(class S, class... A)(Result<R>, S* self, A&&...) { as<State*>(self) = make<State>(); }
  RIFFLE_MODEL(class S)(Result<R>, S* self, S&& other) { as<State*>(self) = take(as<State*>(&other)); }
};
struct destroy {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    if (__riffle_is_object(as<State*>(self))) as<State*>(self)->abandon();
  }
};
struct assign {
  RIFFLE_MODEL(class S)(Result<R>, S* self, S&& other) {
    destroy::run(Result<void>(), self);
    as<State*>(self) = take(as<State*>(&other));
    return *self;
  }
};
struct set_value {
  RIFFLE_MODEL(class S, class... V)(Result<R>, S* self, V&&... value) {
    State* state = state_of(self);
    state->claim();
    (state->store<typename ValueOf<S>::Type>([&]() -> V&& { return RIFFLE_PASS(value); }), ...);
    state->publish();
  }
};
struct set_exception {
  RIFFLE_MODEL(class S, class E)(Result<R>, S* self, const E& error) {
    State* state = state_of(self);
    state->claim();
    state->error = as<void*>(&error);
    state->publish();
  }
};
using get_future = OneWord<State*>::copy;
using swap = OneWord<State*>::swap;
using other = unsupported_synchronization;
}  // namespace promise

namespace packaged_task {
template <class Signature>
struct Of;
template <class T, class... A>
struct Of<T(A...)> {
  using Call = void (*)(State*, A&&...);

  template <class F>
  static void call(State* state, A&&... arguments) {
    F& function = *static_cast<F*>(state->callable);
    state->catching(
        [&] { state->store<T>([&]() -> T { return __riffle::invoke<T>(function, RIFFLE_PASS(arguments)...); }); });
  }
};

struct construct {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { as<State*>(self) = nullptr; }
  RIFFLE_MODEL(class S, class F)(Result<R>, S* self, F&& function) {
    if constexpr (__is_same(Bare<F>, S)) {
      as<State*>(self) = take(as<State*>(&function));
    } else {
      State* state = make<State>();
      state->callable = make<Decayed<F>>(RIFFLE_PASS(function));
      state->task =
          reinterpret_cast<void (*)(State*, void*)>(&Of<typename ValueOf<S>::Type>::template call<Decayed<F>>);
      as<State*>(self) = state;
    }
  }
};
struct call {
  RIFFLE_MODEL(class S, class... A)(Result<R>, S* self, A&&... arguments) {
    State* state = promise::state_of(self);
    state->claim();
    reinterpret_cast<typename Of<typename ValueOf<S>::Type>::Call>(state->task)(state, RIFFLE_PASS(arguments)...);
  }
};
using valid = OneWord<State*>::is_set;
using promise::assign;
using promise::destroy;
using promise::get_future;
using promise::other;
using promise::swap;
}  // namespace packaged_task

namespace functions {
struct async {
  template <class T, class Task>
  static void complete(State* state, Task* task) {
    state->catching([&] { state->store<T>([&]() -> T { return task->template call<T>(); }); });
    unmake(task);
  }

  // Both libraries start a thread unless the policy is `deferred` alone.
  template <class R, class... A>
  static R start(bool deferred, A&&... call) {
    using T = typename ValueOf<R>::Type;
    using Task = Bound<Decayed<A>...>;
    State* state = make<State>();
    Task* task = make<Task>(RIFFLE_PASS(call)...);
    if (deferred) {
      state->thread = -1;
      state->callable = task;
      state->task = [](State* shared, void*) { complete<T>(shared, static_cast<Task*>(shared->callable)); };
    } else {
      state->thread = __riffle::launch(&complete<T, Task>, state, task);
    }
    return holding<R>(state);
  }

  RIFFLE_MODEL(class First, class... A)(Result<R>, First&& first, A&&... rest) {
    if constexpr (__is_enum(Bare<First>)) {
      return start<R>(first == Bare<First>::deferred, RIFFLE_PASS(rest)...);
    } else {
      return start<R>(false, RIFFLE_PASS(first), RIFFLE_PASS(rest)...);
    }
  }
};

struct current_exception {
  template <class R>
  static R run(Result<R>) {
    return holding<R>(__riffle_caught());
  }
};
struct rethrow_exception {
  RIFFLE_MODEL(class E)(Result<R>, const E& error) { __riffle_rethrow(as<void*>(&error)); }
};
struct make_exception_ptr {
  RIFFLE_MODEL(class E)(Result<R>, E&& error) {
#if __cpp_exceptions
    try {
      throw error;
    } catch (...) {
      return holding<R>(__riffle_caught());
    }
#endif
    return R();
  }
};
}  // namespace functions

}  // namespace __riffle
