// Included after <coroutine>. Every coroutine whose result is a handle gets the promise below in place of its
// own, which is asked for types (what `co_return` takes, what each `co_await` gives) and told of exceptions.
#pragma once
#pragma clang system_header

#if __cpp_impl_coroutine

namespace __riffle {

/// Where the extractor cuts a coroutine in two: what comes after runs when the job does.
struct Start {
  bool await_ready() const noexcept { return true; }
  void await_suspend(std::coroutine_handle<>) const noexcept {}
  void await_resume() const noexcept {}
  Job* job;
  bool alone;  // nobody can await it, so it starts by itself
};

template <class A>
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
using Resumed = decltype(some<Referred<decltype(awaiter_of(some<A>()))>&>().await_resume());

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

/// With no job beside it, it can only hand the coroutine to code with no body, or to a `resume`, which is unsupported.
template <class T, class Own, class A>
T await_small(A& awaiter) {
  void* job = take(job_beside<Bare<A>>());
  if constexpr (!kNamesPromise<Bare<A>> && !__is_base_of(std::suspend_always, Bare<A>)) {
    if (!job) {
      if (!awaiter.await_ready()) {
        __riffle_assume("An awaiter that is handed a coroutine resumes it, once, where it ran before.");
        awaiter.await_suspend(std::coroutine_handle<Own>());
        suspend();
        resume();
      }
      return awaiter.await_resume();
    }
  }
  return await_word<T>(job);
}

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
      } else if constexpr (__is_empty(Bare<A>) && !kAwaitable<Bare<A>> && __is_class(T)) {
        // A question about the coroutine itself, such as Asio's this_coro::executor.
        return made_of<T>(__riffle_strand());
      } else if constexpr (sizeof(A) < sizeof(void*) && kAwaiter<Bare<A>>) {
        return await_small<T, Own>(*address);
      } else {
        return await_word<T>(sizeof(A) >= sizeof(void*) ? as<void*>(address) : nullptr);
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
  requires HandleLike<R, typename std::coroutine_traits<R, A...>::promise_type>
struct Traits<R, A...> {
  using promise_type = Promise<R, typename std::coroutine_traits<R, A...>::promise_type>;
};

}  // namespace __riffle

namespace __riffle_coroutines {
template <class R, class... A>
struct coroutine_traits : __riffle::Traits<R, A...> {};
}  // namespace __riffle_coroutines

#endif
