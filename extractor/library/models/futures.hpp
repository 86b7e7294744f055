// Futures, promises, packaged tasks and std::async.
#pragma once
#pragma clang system_header

#include "threads.hpp"

namespace __riffle {

/// As in both libraries.
enum FutureError { kAlreadyRetrieved = 1, kAlreadySatisfied, kNoState, kBrokenPromise };

/// What a promise and its futures share. A future whose word is unknown came from a function with no body.
struct State {
  int ready;
  int satisfied;
  int retrieved;
  int other_owners;
  void* value;
  void* error;
  long thread;  // of std::async; -1 if it is deferred, or was started before the handlers
  void (*task)(State*, void* arguments);
  void* callable;
  void (*end_callable)(void*);
  void* block;  // from the user's allocator
  void (*end_block)(void*);
  // The last owner calls this. Where it does nothing that matters, the slice drops the counting of owners too.
  void (*dispose)(State*);

  template <class T>
  static void end_object(void* object) {
    if (object) __riffle::unmake(static_cast<T*>(object));
  }
  template <class T>
  static void end_result(State* state) {
    if constexpr (!__is_void(T) && !__is_reference(T)) end_object<Bare<T>>(state->value);
    Thrown::release(state->error);
    if (state->end_block) state->end_block(state->block);
  }
  template <class T>
  static State* create(void (*dispose)(State*) = &end_result<T>) {
    State* state = make<State>();
    state->dispose = dispose;
    return state;
  }

  static State* retain(State* any) {
    if (State* state = held<State>(any)) __atomic_fetch_add(&state->other_owners, 1, __ATOMIC_SEQ_CST);
    return any;
  }
  static void release(State* any) {
    State* state = held<State>(any);
    if (state && state->dispose && __atomic_fetch_sub(&state->other_owners, 1, __ATOMIC_SEQ_CST) == 0)
      state->dispose(state);
  }

  void claim() {
    if (__atomic_exchange_n(&satisfied, 1, __ATOMIC_SEQ_CST)) throw_future_error(kAlreadySatisfied);
  }
  void publish() { __atomic_store_n(&ready, 1, __ATOMIC_SEQ_CST); }
  void publish_at_thread_exit() {
    const auto notify = [](void* state) {
      static_cast<State*>(state)->publish();
      release(static_cast<State*>(state));
    };
    __riffle_at_thread_exit(notify, retain(this));
  }

  /// [futures.async]: as if it were joined, so its thread_local variables are gone.
  void wait_for_thread() {
    if (ThisThread::has_errands() && thread > 0) __riffle_has_ended(thread, kWaitsForEnd);
  }
  void wait() {
    if (thread < 0 && !__atomic_exchange_n(&satisfied, 1, __ATOMIC_SEQ_CST)) task(this, nullptr);
    __riffle_await(&ready, kNonZero);
    wait_for_thread();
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
  }

  /// A promise or a task lets go.
  static void abandon(State* any) {
    State* state = held<State>(any);
    if (state && !__atomic_load_n(&state->satisfied, __ATOMIC_SEQ_CST)) {
#if __cpp_exceptions
      state->catching([] { throw_future_error(kBrokenPromise); });
#else
      state->error = __riffle_allocate();
#endif
      state->publish();
    }
    release(any);
  }
};

template <class Allocator>
struct Rebound;
template <template <class, class...> class Allocator, class T, class... Rest>
struct Rebound<Allocator<T, Rest...>> {
  using Type = Allocator<State, Rest...>;
};

/// Stands for the memory that a state takes from an allocator, which only the allocator itself can observe.
template <class Allocator>
struct Block {
  template <class Given>
  explicit Block(const Given& given) : allocator(given), memory(allocator.allocate(1)) {}
  ~Block() { allocator.deallocate(memory, 1); }

  Allocator allocator;
  decltype(some<Allocator&>().allocate(1)) memory;
};

template <class Given>
void allocate_with(const Given& allocator, State* state) {
  using Taken = Block<typename Rebound<Given>::Type>;
  state->block = make<Taken>(allocator);
  state->end_block = &State::end_object<Taken>;
}

/// Puts the word of `other` in that of `self`, and gives back what was there.
template <class S>
State* move_state(S* self, S& other) {
  State* next = take(as<State*>(&other));
  State* old = as<State*>(self);
  as<State*>(self) = next;
  return old;
}

inline void note_missing_state() {
  __riffle_assume("A future, promise or task in an object whose constructor has no body starts with no state.");
}

struct has_state {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return note_missing_state(), as<State*>(self) != nullptr; }
};

namespace future {
RIFFLE_DETECT(kShares, decltype(some<T>().share()));

/// Null if it came from outside.
inline State* state_of(State* word) {
  if (State* state = held<State>(word)) {
    if (state->thread >= 0 || state->task) return state;
    __riffle_unsupported(nullptr, "waiting for a std::async that was started before the handlers");
    return nullptr;
  }
  if (__riffle_is_known(reinterpret_cast<long>(word))) {
    note_missing_state();
    // It is undefined, and libstdc++ throws.
    if (kLibcxx) __riffle_misuse("a future that is not valid is waited for");
    throw_future_error(kNoState);
  }
  __riffle_assume("A future that comes from outside is not deferred, and becomes ready in the end.");
  always_counts();
  return nullptr;
}

template <class Other>
State* taken_from(Other&& other) {
  return __is_lvalue_reference(Other) ? State::retain(as<State*>(&other)) : take(as<State*>(&other));
}

struct construct {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { as<State*>(self) = nullptr; }
  RIFFLE_MODEL(class S, class Other)(Result<R>, S* self, Other&& other) {
    as<State*>(self) = taken_from(RIFFLE_PASS(other));
  }
};
struct destroy {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { State::release(as<State*>(self)); }
};
struct assign {
  RIFFLE_MODEL(class S, class Other)(Result<R>, S* self, Other&& other) {
    State* next = taken_from(RIFFLE_PASS(other));
    State* old = as<State*>(self);
    as<State*>(self) = next;
    State::release(old);
    return *self;
  }
};
struct share {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return holding<R>(take(as<State*>(self))); }
};
struct wait {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    if (State* state = state_of(as<State*>(self))) state->wait();
  }
};
struct wait_for {
  RIFFLE_MODEL(class S, class Time)(Result<R>, S* self, const Time& limit) {
    const Timer timer;
    const R status = status_of(self, Result<R>());
    timer.unless(status != R::timeout, limit);
    return status;
  }

  template <class S, class R>
  static R status_of(S* self, Result<R>) {
    State* state = state_of(as<State*>(self));
    if (!state) return !__riffle_timeouts() || unknown<bool>() ? R::ready : R::timeout;
    if (state->thread >= 0 && !__riffle_timeouts()) state->wait();
    if (!__atomic_load_n(&state->ready, __ATOMIC_SEQ_CST)) return state->thread < 0 ? R::deferred : R::timeout;
    state->wait_for_thread();
    return R::ready;
  }
};
struct get {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    State* word = as<State*>(self);
    State* state = state_of(word);
    const auto let_go = [=] {
      if (!kShares<S>) return;
      as<State*>(self) = nullptr;
      State::release(word);
    };
    const Finally<decltype(let_go)> guard{let_go};
    if (!state) return awaited<R>();
    state->wait();
    if (state->error) __riffle_rethrow(Thrown::retain(state->error));
    if constexpr (!__is_void(R)) return static_cast<R&&>(*static_cast<Referred<R>*>(state->value));
  }
};
using wait_until = wait_for;
using valid = has_state;
using swap = OneWord<State*>::swap;
}  // namespace future

namespace promise {
template <class S>
State* state_of(S* self) {
  State* word = as<State*>(self);
  if (!__riffle_is_known(reinterpret_cast<long>(word)))
    __riffle_unsupported(nullptr, "a promise or task that riffle did not see being made");
  State* state = held<State>(word);
  if (!state) note_missing_state(), throw_future_error(kNoState);
  return state;
}

template <bool AtThreadExit>
void make_ready(State* state) {
  if constexpr (AtThreadExit) {
    state->publish_at_thread_exit();
  } else {
    state->publish();
  }
}

/// [futures.promise]: as if under one mutex, so a second caller waits, and takes over if the first one's copy throws.
template <bool AtThreadExit, class F>
void satisfy(State* state, F&& store) {
  const auto unlock = [state] { __riffle_unlock(state, kExclusive); };
  __riffle_lock(state, kExclusive);
  const Finally<decltype(unlock)> guard{unlock};
  if (__atomic_load_n(&state->satisfied, __ATOMIC_SEQ_CST)) throw_future_error(kAlreadySatisfied);
  store();
  __atomic_store_n(&state->satisfied, 1, __ATOMIC_SEQ_CST);
  make_ready<AtThreadExit>(state);
}

struct construct {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { as<State*>(self) = State::create<typename ValueOf<S>::Type>(); }
  RIFFLE_MODEL(class S)(Result<R>, S* self, S&& other) { as<State*>(self) = take(as<State*>(&other)); }
  RIFFLE_MODEL(class S, class Tag, class Allocator)(Result<R> result, S* self, Tag, const Allocator& allocator) {
    run(result, self);
    allocate_with(allocator, as<State*>(self));
  }
};
struct destroy {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { State::abandon(as<State*>(self)); }
};
struct assign {
  RIFFLE_MODEL(class S)(Result<R>, S* self, S&& other) {
    State::abandon(move_state(self, other));
    return *self;
  }
};
struct get_future {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    if (!__riffle_is_known(as<long>(self))) return holding<R>(as<State*>(self));
    State* state = state_of(self);
    if (__atomic_exchange_n(&state->retrieved, 1, __ATOMIC_SEQ_CST)) throw_future_error(kAlreadyRetrieved);
    return holding<R>(State::retain(state));
  }
};
template <bool AtThreadExit>
struct SetValue {
  RIFFLE_MODEL(class S, class... V)(Result<R>, S* self, V&&... value) {
    State* state = state_of(self);
    satisfy<AtThreadExit>(
        state, [&] { (state->store<typename ValueOf<S>::Type>([&]() -> V&& { return RIFFLE_PASS(value); }), ...); });
  }
};
template <bool AtThreadExit>
struct SetException {
  RIFFLE_MODEL(class S, class E)(Result<R>, S* self, const E& error) {
    State* state = state_of(self);
    satisfy<AtThreadExit>(state, [&] { state->error = Thrown::retain(as<void*>(&error)); });
  }
};
using set_value = SetValue<false>;
using set_value_at_thread_exit = SetValue<true>;
using set_exception = SetException<false>;
using set_exception_at_thread_exit = SetException<true>;
using swap = OneWord<State*>::swap;
using other = unsupported_synchronization;
}  // namespace promise

// libstdc++ keeps a task's callable for as long as the state, and libc++ for as long as the task.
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

  static State* create(void (*task)(State*, void*), void* callable, void (*end_callable)(void*)) {
    State* state = State::create<T>([](State* last) {
      if (!kLibcxx) last->end_callable(last->callable);
      State::end_result<T>(last);
    });
    state->task = task;
    state->callable = callable;
    state->end_callable = end_callable;
    return state;
  }
};

inline void discard(State* word) {
  State* state = held<State>(word);
  State::abandon(word);
  if (kLibcxx && state) state->end_callable(state->callable);
}

struct construct {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { as<State*>(self) = nullptr; }
  RIFFLE_MODEL(class S, class F)(Result<R>, S* self, F&& function) {
    using Task = Of<typename ValueOf<S>::Type>;
    if constexpr (__is_same(Bare<F>, S)) {
      as<State*>(self) = take(as<State*>(&function));
    } else {
      as<State*>(self) = Task::create(reinterpret_cast<void (*)(State*, void*)>(&Task::template call<Decayed<F>>),
                                      make<Decayed<F>>(RIFFLE_PASS(function)), &State::end_object<Decayed<F>>);
    }
  }
  RIFFLE_MODEL(class S, class Tag, class Allocator, class F)
  (Result<R> result, S* self, Tag, const Allocator& allocator, F&& function) {
    run(result, self, RIFFLE_PASS(function));
    if (!__is_same(Bare<F>, S)) allocate_with(allocator, as<State*>(self));
  }
};
struct destroy {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { discard(as<State*>(self)); }
};
struct assign {
  RIFFLE_MODEL(class S)(Result<R>, S* self, S&& other) {
    discard(move_state(self, other));
    return *self;
  }
};
struct reset {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    State* old = promise::state_of(self);
    as<State*>(self) = Of<typename ValueOf<S>::Type>::create(old->task, take(old->callable), old->end_callable);
    State::abandon(old);
  }
};
template <bool AtThreadExit>
struct Call {
  RIFFLE_MODEL(class S, class... A)(Result<R>, S* self, A&&... arguments) {
    State* state = promise::state_of(self);
    state->claim();
    reinterpret_cast<typename Of<typename ValueOf<S>::Type>::Call>(state->task)(state, RIFFLE_PASS(arguments)...);
    promise::make_ready<AtThreadExit>(state);
  }
};
using call = Call<false>;
using make_ready_at_thread_exit = Call<true>;
using valid = has_state;
using promise::get_future;
using promise::other;
using promise::swap;
}  // namespace packaged_task

namespace functions {
struct async {
  template <class T, class Task>
  static void compute(State* state, void* = nullptr) {
    state->catching(
        [&] { state->store<T>([&]() -> T { return static_cast<Task*>(state->callable)->template call<T>(); }); });
    state->publish();
  }

  /// For a task that riffle::spawns runs.
  template <class T, class Task>
  static void complete(State* state, Task* task) {
    state->catching([&] { state->store<T>([&]() -> T { return task->template call<T>(); }); });
    state->publish();
    __riffle::unmake(task);
  }

  // Both libraries start a thread unless the policy lacks `async`, and keep the callable with the state.
  template <class R, class... A>
  static R start(bool deferred, A&&... call) {
    using T = typename ValueOf<R>::Type;
    using Task = Bound<Decayed<A>...>;
    State* state = State::create<T>([](State* last) {
      if (!kLibcxx && last->thread == __riffle_self())
        __riffle_terminate("the task of a std::async destroys its own future, which calls std::terminate");
      if (last->thread > 0) __riffle_join(last->thread);
      State::end_object<Task>(last->callable);
      State::end_result<T>(last);
    });
    state->callable = make<Task>(RIFFLE_PASS(call)...);
    if (deferred) {
      state->thread = -1;
      state->task = &compute<T, Task>;
    } else {
      state->thread = __riffle::launch([state] { compute<T, Task>(state); });
    }
    return holding<R>(state);
  }

  RIFFLE_MODEL(class First, class... A)(Result<R>, First&& first, A&&... rest) {
    if constexpr (__is_enum(Bare<First>)) {
      return start<R>((static_cast<int>(first) & static_cast<int>(Bare<First>::async)) == 0, RIFFLE_PASS(rest)...);
    } else {
      return start<R>(false, RIFFLE_PASS(first), RIFFLE_PASS(rest)...);
    }
  }
};
}  // namespace functions

}  // namespace __riffle
