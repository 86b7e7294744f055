// Included after <coroutine>. A coroutine whose promise is followed keeps it; see promises.hpp. That of Asio, of
// another library, or with no bodies is replaced by the one below if its result is a handle. It is then only asked for
// types (what `co_return` takes, what each `co_await` gives) and told of exceptions.
#pragma once
#pragma clang system_header

#if __cpp_impl_coroutine

#include "asio_operations.hpp"
#include "promises.hpp"

namespace __riffle {

/// Where the extractor cuts a coroutine in two: what comes after runs when the job does.
struct Start {
  bool await_ready() const noexcept { return true; }
  void await_suspend(std::coroutine_handle<>) const noexcept {}
  void await_resume() const noexcept {}
  Job* job;
  bool alone;  // nobody can await it, so it starts by itself
};

template <class Own, class A>
auto awaited_type() {
  if constexpr (requires { some<Own&>().await_transform(some<A>()); }) {
    return Result<Resumed<decltype(some<Own&>().await_transform(some<A>()))>>();
  } else {
    return Result<Resumed<A>>();
  }
}

template <class T, class Resume>
struct Ready {
  bool await_ready() const noexcept { return true; }
  void await_suspend(std::coroutine_handle<>) const noexcept {}
  T await_resume() { return resume(); }
  Resume resume;
};

template <class R, class Own>
struct Returns {
  template <class U>
  void return_value(U&&) {}
  Job* job = Job::create();
};

template <class R, class Own>
  requires requires { some<Own&>().return_void(); }
struct Returns<R, Own> {
  void return_void() {}
  Job* job = Job::create();
};

template <class R, class Own>
  requires(!requires { some<Own&>().return_void(); }) && requires { typename Resumed<R>; }
struct Returns<R, Own> {
  using T = Bare<Resumed<R>>;
  template <class U = T>
  void return_value(U&& value) {
    if constexpr (__is_lvalue_reference(Resumed<R>) && __is_lvalue_reference(U) && !__is_constructible(T, U)) {
      job->value = const_cast<T*>(__builtin_addressof(value));
    } else if constexpr (__is_constructible(T, U)) {
      job->value = make<T>(static_cast<U&&>(value));
    } else {
      __riffle_unsupported(nullptr, "this co_return");
    }
  }
  Job* job = Job::create();
};

template <class R, class Own>
struct Promise : Returns<R, Own> {
  R get_return_object() {
    if constexpr (!__is_void(R)) return made_of<R>(this->job);
  }
  Start initial_suspend() noexcept {
    using First = decltype(some<Own&>().initial_suspend());
    // Any other awaiter could move the body to another thread.
    if constexpr (!__is_base_of(std::suspend_always, First) && !__is_base_of(std::suspend_never, First))
      __riffle_unsupported(nullptr, "a coroutine whose initial_suspend gives an awaiter of its own");
    if constexpr (+Bodies<Own>::kValue == kSomeBodies || kFollowed<Own>) {
      __riffle_unsupported(nullptr, "a promise that is final, or whose get_return_object has no body here");
    } else if constexpr (+Bodies<Own>::kValue == kNoBodies) {
      __riffle_assume("A coroutine whose promise riffle cannot see runs once, and gives its result to who awaits it.");
    }
    return {this->job, __is_void(R) || __is_empty(R)};
  }
  std::suspend_never final_suspend() noexcept { return {}; }
  void unhandled_exception() {
#if __cpp_exceptions
    // For what else it does, such as calling std::terminate.
    static_cast<Own*>(__riffle_allocate())->unhandled_exception();
    __riffle_rethrow(__riffle_caught());
#endif
  }

  template <class A>
  auto await_transform(A&& awaitable) {
    using T = typename decltype(awaited_type<Own, A>())::Type;
    const auto resume = [address = __builtin_addressof(awaitable)]() -> T {
      if constexpr (__is_same(Bare<A>, std::suspend_never)) {
        return;
      } else if constexpr (__is_empty(Bare<A>) && !kAwaitable<Bare<A>> && kExecutes<T> && kOfAsio<Own>) {
        return made_of<T>(home_of(__riffle_strand()));
      } else {
        return await_modelled<T, Own>(*address);
      }
    };
    return Ready<T, decltype(resume)>{resume};
  }
};

template <class R, class... A>
struct Traits : std::coroutine_traits<R, A...> {};

template <class R, class Own>
concept HandleLike = (__is_void(R) || (sizeof(R) <= 2 * sizeof(void*) && !kWaits<R>)) &&
                     !requires { &Own::yield_value; } && !requires(R range) { range.begin(); };

template <class R, class... A>
using OwnPromise = typename std::coroutine_traits<R, A...>::promise_type;
template <class Own>
concept Extensible = kFollowed<Own> && !__is_final(Own);

template <class R, class... A>
  requires Extensible<OwnPromise<R, A...>>
struct Traits<R, A...> {
  using promise_type = PromiseAround<R, OwnPromise<R, A...>>;
};

template <class R, class... A>
  requires(!Extensible<OwnPromise<R, A...>>) && HandleLike<R, OwnPromise<R, A...>>
struct Traits<R, A...> {
  using promise_type = Promise<R, OwnPromise<R, A...>>;
};

}  // namespace __riffle

namespace __riffle_coroutines {
template <class R, class... A>
struct coroutine_traits : __riffle::Traits<R, A...> {};
}  // namespace __riffle_coroutines

#endif
