// What the functions that a spec names in `store` and `spawns` do instead of their own bodies.
#pragma once
#pragma clang system_header

#include "callables.hpp"
#include "futures.hpp"
#include "tasks.hpp"

namespace __riffle {

/// The extractor makes one for each such function.
struct Role {
  long (*operate)(const long* arguments);
  long size;  // of the value that the operation gives: 0 for none, and negative for a floating type
  void* strand;
  long repeats;
};

template <class Model, class R, class... P>
R stand_in(P... p, const Role* role) {
  return Model::run(Result<R>(), role, static_cast<P&&>(p)...);
}

template <class... A>
struct Parameters {};
template <class T, class... A>
Parameters<A...> parameters_of(T (*)(A...));
template <class T, class C, class... A>
Parameters<A...> parameters_of(T (C::*)(A...));
template <class T, class C, class... A>
Parameters<A...> parameters_of(T (C::*)(A...) const);
template <class F>
auto parameters_of(const F&) -> decltype(parameters_of(&F::operator()));
RIFFLE_DETECT(kCallback, decltype(parameters_of(some<T>())));

template <class T>
constexpr long size_as_word() {
  if constexpr (kOptional<T>) return size_as_word<typename T::value_type>();
  return !is_word<T>() ? 0 : __is_floating_point(T) ? -1 : static_cast<long>(sizeof(T));
}

/// Calls back with the word in the first parameter that fits it.
template <class F, class... Done>
void call_back(F& function, Parameters<>, long, long, Done&&... done) {
  function(RIFFLE_PASS(done)...);
}
template <class F, class A, class... Rest, class... Done>
void call_back(F& function, Parameters<A, Rest...>, long word, long size, Done&&... done) {
  constexpr long kOwn = size_as_word<Bare<A>>();
  const bool exact_later = ((size_as_word<Bare<Rest>>() == size) || ...);
  const bool fits = size != 0 && kOwn != 0 && (kOwn == size || (!exact_later && kOwn > 1 && size > 0));
  Bare<A> value = decode<Bare<A>>(fits ? word : kAnything);
  call_back(function, Parameters<Rest...>(), word, fits ? 0 : size, RIFFLE_PASS(done)..., static_cast<A&&>(value));
}

struct WithCall {
  void operator()();
};
template <class T>
struct BesideCall : T, WithCall {};
RIFFLE_DETECT(kLacksCall, decltype(&BesideCall<T>::operator()));

/// It can be called, but does not say with what: a generic lambda, or the result of std::bind.
template <class T>
constexpr bool is_generic_callable() {
  if constexpr (__is_class(T) && !__is_final(T) && !kCallback<T>) return !kLacksCall<T>;
  return false;
}

/// When a second callback runs is not known, so it counts as handed to a function with no body.
template <class A>
void hand_on(A& argument) {
  if constexpr (kCallback<Decayed<A>>) {
    const Decayed<A>& callable = argument;
    callback<void>(callable);
  } else if constexpr (is_generic_callable<Decayed<A>>()) {
    __riffle_unsupported(nullptr, "a callback that does not name the types of its parameters");
  }
}

template <class A>
constexpr bool is_out_parameter() {
  if constexpr (__is_pointer(Bare<A>) && !kText<Bare<A>>)
    return is_out_parameter<__add_lvalue_reference(__remove_pointer(Bare<A>))>();
  return __is_lvalue_reference(A) && !__is_const(Referred<A>) && is_word<Bare<A>>();
}

template <int Count>
struct Operation {
  long operator()() const { return role->operate(arguments); }

  const Role* role;
  long arguments[Count + 1];
};

template <class Pending, class F>
struct CallbackTask {
  void operator()() {
    const long word = operation();
    enter(strand);
    call_back(function, decltype(parameters_of(function))(), word, operation.role->size);
  }

  Pending operation;
  void* strand;
  F function;
};

template <class Pending, class T>
struct FutureTask {
  void operator()() {
    const long word = operation();
    state->store<T>([&]() -> T { return decode<T>(word); });
    state->publish();
  }

  Pending operation;
  State* state;
};

RIFFLE_DETECT(kGivesAwaitable, char[kAwaitable<decltype(some<T>()())> ? 1 : -1]);

namespace stand_ins {
struct store {
  template <class Pending>
  static void post_callback(const Pending&) {}
  template <class Pending, class First, class... Rest>
  static void post_callback(const Pending& operation, First&& first, Rest&&... rest) {
    if constexpr (kCallback<Decayed<First>>) {
      post_task(nullptr, false,
                CallbackTask<Pending, Decayed<First>>{operation, lock_of(__riffle_strand()), RIFFLE_PASS(first)});
      (hand_on(rest), ...);
    } else {
      hand_on(first);
      post_callback(operation, RIFFLE_PASS(rest)...);
    }
  }

  template <class Pending>
  static void run_awaited(Job* job) {
    suspend();
    job->word = (*static_cast<Pending*>(job->captures))();
    resume();
  }

  RIFFLE_MODEL(class... A)(Result<R>, const Role* role, A&&... arguments) {
    using Pending = Operation<sizeof...(A)>;
    if constexpr ((is_out_parameter<A>() || ...))
      __riffle_unsupported(nullptr, "a store's function with an out-parameter");
    const Pending operation{role, {encode(arguments)...}};
    if constexpr (!(kCallback<Decayed<A>> || ...)) (hand_on(arguments), ...);
    if constexpr ((kCallback<Decayed<A>> || ...)) {
      post_callback(operation, RIFFLE_PASS(arguments)...);
      return unknown<R>();
    } else if constexpr (kWaits<R>) {
      State* state = make<State>();
      post_task(nullptr, false, FutureTask<Pending, typename ValueOf<R>::Type>{operation, state});
      return holding<R>(state);
    } else if constexpr (kAwaitable<R>) {
      Job* job = Job::create();
      job->run = run_awaited<Pending>;
      job->captures = make<Pending>(operation);
      return awaitable_of<R>(job);
    } else {
      if constexpr (!__is_void(R) && !is_word<R>()) {
        if (role->size != 0) __riffle_unsupported(nullptr, "a store's function with this result type");
      }
      return decode<R>(operation());
    }
  }
};

struct spawns {
  template <class T, class Task>
  struct Promised {
    void operator()() { functions::async::complete<T>(state, task); }
    State* state;
    Task* task;
  };

  template <class Task>
  struct Forgotten {
    void operator()() { run_posted<Task>(task); }
    Task* task;
  };

  /// It may stop after any call, so that the run can end; its callable then lives on, as if it were still to come.
  template <class Task>
  struct Periodic {
    void operator()() {
      for (task->template call<void, true>(); derived<bool>(); task->template call<void, true>()) {
        suspend();
        resume();
      }
    }
    Task* task;
  };

  template <class R, class... A>
  static R post(const Role* role, A&&... call) {
    using Task = Bound<Decayed<A>...>;
    if (role->repeats) {
      post_task(role->strand, false, Periodic<Task>{make<Task>(RIFFLE_PASS(call)...)});
      return unknown<R>();
    }
    if constexpr (kWaits<R>) {
      State* state = make<State>();
      post_task(role->strand, false,
                Promised<typename ValueOf<R>::Type, Task>{state, make<Task>(RIFFLE_PASS(call)...)});
      return holding<R>(state);
    } else {
      post_task(role->strand, false, Forgotten<Task>{make<Task>(RIFFLE_PASS(call)...)});
      return unknown<R>();
    }
  }

  template <class R>
  static R run(Result<R>, const Role*) {
    __riffle_unsupported(nullptr, "a function in riffle::spawns that is given nothing to call");
    return unknown<R>();
  }
  RIFFLE_MODEL(class First, class... Rest)(Result<R> result, const Role* role, First&& first, Rest&&... rest) {
    using F = Decayed<First>;
    if constexpr (kGivesAwaitable<F> && !kAwaitable<F>)
      __riffle_unsupported(nullptr, "a coroutine given to a function in riffle::spawns, which may or may not await it");
    if constexpr (__is_member_function_pointer(F) || Calls<void, F, Decayed<Rest>...>::kValue) {
      return post<R>(role, RIFFLE_PASS(first), RIFFLE_PASS(rest)...);
    } else if constexpr (Calls<void, F>::kValue) {
      (hand_on(rest), ...);
      return post<R>(role, RIFFLE_PASS(first));
    } else if constexpr (kCallback<F>) {
      (hand_on(rest), ...);
      return post<R>(role, completion(RIFFLE_PASS(first)));
    } else {
      hand_on(first);
      return run(result, role, RIFFLE_PASS(rest)...);
    }
  }
};
}  // namespace stand_ins

}  // namespace __riffle
