// What both kinds of coroutine do with the operand of a `co_await`.
#pragma once
#pragma clang system_header

#include "tasks.hpp"

namespace __riffle {

template <class A>
  requires requires { some<A>().operator co_await(); } || requires { operator co_await(some<A>()); } || kAwaiter<A&>
decltype(auto) awaiter_of(A&& awaitable) {
  if constexpr (requires { static_cast<A&&>(awaitable).operator co_await(); }) {
    return static_cast<A&&>(awaitable).operator co_await();
  } else if constexpr (requires { operator co_await(static_cast<A&&>(awaitable)); }) {
    return operator co_await(static_cast<A&&>(awaitable));
  } else {
    return static_cast<A&&>(awaitable);
  }
}

template <class A>
using Resumed = decltype(some<Referred<decltype(__riffle::awaiter_of(some<A>()))>&>().await_resume());

inline void note_resumers() {
  __riffle_assume("A coroutine that an awaiter suspends goes on only when code that handlers reach resumes it.");
  always_counts();
}

/// What a store, a function with no body or a modelled coroutine has left in or beside the awaitable; otherwise null.
template <bool Temporary, class A>
void* stand_in_word(A& awaitable) {
  if constexpr (kJobBeside<Bare<A>>) {
    if (void* job = take(job_beside<Bare<A>>())) return job;
  }
  // Any other awaitable may be shared, and begin with a field that is not for this thread to read.
  if constexpr (sizeof(A) >= sizeof(void*) && (Temporary || kNamesPromise<Bare<A>>)) {
    void* word = as<void*>(__builtin_addressof(awaitable));
    if (is_outside_awaitable(word) || (kNamesPromise<Bare<A>> && job_in(word))) return word;
  }
  return nullptr;
}

template <class T, class Own, class A>
T await_modelled(A& awaitable) {
  void* word = nullptr;
  if constexpr (kJobBeside<Bare<A>>) word = take(job_beside<Bare<A>>());
  if constexpr (sizeof(A) >= sizeof(void*)) {
    if (!word) word = as<void*>(__builtin_addressof(awaitable));
  } else if constexpr (kAwaiter<A&> && !kNamesPromise<Bare<A>> && !kFollowed<Bare<A>>) {
    if (!word) {
      if (!awaitable.await_ready()) {
        __riffle_assume("An awaiter whose await_suspend has no body resumes its coroutine, once, where it ran before.");
        awaitable.await_suspend(std::coroutine_handle<Own>());
        suspend();
        resume();
      }
      return awaitable.await_resume();
    }
  }
  return await_word<T>(word);
}

}  // namespace __riffle
