// Coroutines whose promise is followed. It runs as it is written, and so do the awaiters, but for those that a store
// or a function with no body has made. See prepare/frames.hpp.
#pragma once
#pragma clang system_header

#include "awaiters.hpp"

namespace __riffle {

/// An awaitable and the awaiter that it gives, for as long as the `co_await` lasts.
template <class Operand>
struct Held {
  using Awaiter = decltype(__riffle::awaiter_of(some<Operand>()));

  template <class Make>
  explicit Held(Make make) : operand(make()), awaiter(__riffle::awaiter_of(static_cast<Operand&&>(operand))) {}

  /// Gives the coroutine to go on with, or null.
  template <class Own>
  std::coroutine_handle<> suspend(std::coroutine_handle<Own> self) {
    using Result = decltype(awaiter.await_suspend(self));
    if constexpr (__is_void(Result)) {
      return awaiter.await_suspend(self), nullptr;
    } else if constexpr (__is_same(Result, bool)) {
      return awaiter.await_suspend(self) ? std::coroutine_handle<>() : std::coroutine_handle<>(self);
    } else {
      return awaiter.await_suspend(self);
    }
  }

  Operand operand;
  Awaiter awaiter;
};

/// Leaves the call even where the body starts at once, so that the body can part from its caller; see `suspend`.
template <class Own, class Operand>
struct Beginning : Held<Operand> {
  using Held<Operand>::Held;
  bool await_ready() const noexcept { return false; }
  std::coroutine_handle<> await_suspend(std::coroutine_handle<Own> self) {
    return this->awaiter.await_ready() ? std::coroutine_handle<>(self) : this->suspend(self);
  }
  void await_resume() noexcept(noexcept(this->awaiter.await_resume())) { this->awaiter.await_resume(); }
};

/// An awaitable with bodies, which are only run if its first word shows that followed code has made it.
template <class Own, class Operand>
struct Either {
  using Moved = Held<Operand&&>;

  template <class Make>
  explicit Either(Make make) : operand(make()), word(stand_in_word<!__is_lvalue_reference(Operand)>(operand)) {
    if (!word) ::new (Place{&real}) Moved([this]() -> Operand&& { return static_cast<Operand&&>(operand); });
  }
  ~Either() {
    if (!word) __riffle::unmake(&real);
  }

  bool await_ready() { return word || real.awaiter.await_ready(); }
  std::coroutine_handle<> await_suspend(std::coroutine_handle<Own> self) {
    if constexpr (!kNamesPromise<Bare<Operand>>) note_resumers();
    return real.suspend(self);
  }
  Resumed<Operand> await_resume() {
    if (word) return await_word<Resumed<Operand>>(word);
    return real.awaiter.await_resume();
  }

  Operand operand;
  void* word;
  union {
    Moved real;
  };
};

/// An awaitable with no bodies to run.
template <class Own, class Operand>
struct Modelled {
  template <class Make>
  explicit Modelled(Make make) : operand(make()) {}

  bool await_ready() const noexcept { return true; }
  void await_suspend(std::coroutine_handle<>) const noexcept {}
  Resumed<Operand> await_resume() { return await_modelled<Resumed<Operand>, Own>(operand); }

  Operand operand;
};

template <class R, class Own>
void drive(R* task);

/// Adds no data, so a handle to either is a handle to both.
template <class R, class Own>
struct PromiseAround : Own {
  using Own::Own;
  PromiseAround() = default;
  // An aggregate has no constructor to inherit, and takes the coroutine's parameters as its members.
  template <class First, class... Rest>
    requires(__is_aggregate(Own) && __is_constructible(Own, First&, Rest&...))
  explicit PromiseAround(First& first, Rest&... rest) : Own(first, rest...) {}

  auto initial_suspend() {
    keep(&drive<R, Own>);
    using First = decltype(Own::initial_suspend());
    if constexpr (__is_same(First, std::suspend_always)) {
      return Own::initial_suspend();
    } else {
      return Beginning<Own, First>([this]() -> First { return Own::initial_suspend(); });
    }
  }

  template <class A>
  decltype(auto) await_transform(A&& awaitable) {
    const auto make = [&]() -> decltype(auto) {
      if constexpr (requires { Own::await_transform(static_cast<A&&>(awaitable)); }) {
        return Own::await_transform(static_cast<A&&>(awaitable));
      } else {
        return static_cast<A&&>(awaitable);
      }
    };
    using Operand = decltype(make());
    if constexpr (!requires { typename Resumed<Operand>; }) {
      // Only the place of the `co_await` can see its operator.
      return note_resumers(), make();
    } else if constexpr (!kFollowed<Bare<decltype(__riffle::awaiter_of(some<Operand>()))>>) {
      return Modelled<Own, Operand>(make);
    } else {
      return Either<Own, Operand>(make);
    }
  }

 private:
  /// Has the compiler generate it.
  static void keep(void (*)(R*)) {}
};

struct Driver {
  struct promise_type {
    Driver get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this).address()}; }
    std::suspend_always initial_suspend() const noexcept { return {}; }
    std::suspend_never final_suspend() const noexcept { return {}; }
    void return_void() const {}
    void unhandled_exception() const {}
  };
  void* frame;
};

template <class R>
Driver await_task(R* task, int* done) {
  const struct End {
    ~End() { __atomic_store_n(done, 1, __ATOMIC_SEQ_CST); }
    int* done;
  } end{done};
  co_await static_cast<R&&>(*task);
}

/// What becomes of a handler's result: it is awaited if it can be, and otherwise started if it has not started itself.
template <class R, class Own>
void drive(R* task) {
  if constexpr (__is_void(R) || __is_same(R, Driver)) {
    return;
  } else if constexpr (requires(std::coroutine_handle<Driver::promise_type> self) {
                         __riffle::awaiter_of(some<R>()).await_suspend(self);
                       }) {
    int done = 0;
    run_frames(await_task(task, &done).frame);
    if (!__atomic_load_n(&done, __ATOMIC_SEQ_CST)) {
      suspend();
      __riffle_await(&done, kNonZero);
      resume();
    }
    __riffle::unmake(task);
  } else if constexpr (__is_same(decltype(some<Own&>().initial_suspend()), std::suspend_always)) {
    if constexpr (sizeof(R) == sizeof(void*) && !requires { &Own::yield_value; }) {
      run_frames(as<void*>(task));
    } else {
      __riffle_unsupported(nullptr, "a handler whose coroutine can be neither awaited nor started");
    }
  }
}

}  // namespace __riffle

/// The compiler makes each awaiter's handle here, so awaiters see the promise that they were written for.
template <class R, class Own>
struct std::coroutine_handle<__riffle::PromiseAround<R, Own>> {
  static coroutine_handle<Own> from_address(void* frame) noexcept { return coroutine_handle<Own>::from_address(frame); }
};
