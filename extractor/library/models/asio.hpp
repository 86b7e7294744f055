// Asio, in Boost or standalone. An executor, and anything that has one, is the strand in its first word,
// or null for work that may run concurrently.
#pragma once
#pragma clang system_header

#include "tasks.hpp"

namespace __riffle {

RIFFLE_DETECT(kHasExecutor, decltype(some<T>().get_executor()));
RIFFLE_DETECT(kIsStrand, decltype(some<T>().get_inner_executor()));
RIFFLE_DETECT(kIsOldStrand, decltype(some<T>().wrap(some<void (*)()>()), some<T>().running_in_this_thread()));

template <class T>
void* strand_of(const T& object) {
  if constexpr (__is_pointer(T)) {
    return as<void*>(object);
  } else if constexpr (kHasExecutor<T&>) {
    const auto executor = const_cast<T&>(object).get_executor();
    return as<void*>(&executor);
  } else if constexpr (sizeof(T) >= sizeof(void*) && __is_class(T)) {
    return as<void*>(__builtin_addressof(object));
  } else {
    return nullptr;
  }
}

template <class Token>
void* strand_for(void* otherwise, const Token& token) {
  if constexpr (kHasExecutor<const Token&>) return strand_of(token);
  return otherwise;
}

/// The token comes last, but for the integers that Asio adds to pick an overload.
template <class First, class... Rest>
struct TokenIn {
  static constexpr bool kHere = ((__is_scalar(Bare<Rest>) && !__is_function(__remove_pointer(Bare<Rest>))) && ...);
  static First&& get(First&& first, Rest&&...) { return RIFFLE_PASS(first); }
};
template <bool Here, class... A>
struct Search : TokenIn<A...> {};
template <class First, class... Rest>
struct Search<false, First, Rest...> {
  using Next = Search<TokenIn<Rest...>::kHere, Rest...>;
  static auto get(First&&, Rest&&... rest) -> decltype(Next::get(RIFFLE_PASS(rest)...)) {
    return Next::get(RIFFLE_PASS(rest)...);
  }
};

RIFFLE_DETECT(kDetached, typename T::template executor_with_default<int>);

enum class When { InLine, AtOnce, Later };

template <When How, class F>
void start_task(void* strand, F&& function) {
  if constexpr (How == When::AtOnce) {
    dispatch_task(strand, RIFFLE_PASS(function));
  } else if constexpr (How == When::InLine) {
    post_task(strand, true, RIFFLE_PASS(function));
  } else {
    // It takes its place in line only when the operation completes.
    struct Later {
      void operator()() {
        __riffle_set_strand(strand);
        resume();
        function();
      }
      void* strand;
      Decayed<F> function;
    };
    post_task(nullptr, false, Later{strand, RIFFLE_PASS(function)});
  }
}

/// What an initiating function does with its completion token.
template <When How, class R, class Token>
R initiate(void* strand, Token&& token) {
  if constexpr (kAwaitable<R>) {
    return made_of<R>(reinterpret_cast<void*>(kOutsideAwaitable));
  } else if constexpr (!__is_void(R)) {
    if (How != When::Later || !kWaits<R>) __riffle_unsupported(nullptr, "a completion token of this kind");
    return unknown<R>();
  } else if constexpr (!kDetached<Bare<Token>>) {
    start_task<How>(strand_for(strand, token), completion(RIFFLE_PASS(token)));
  }
}

template <When How>
struct Submit {
  RIFFLE_MODEL(class Token)(Result<R>, Token&& token) { return initiate<How, R>(nullptr, RIFFLE_PASS(token)); }
  RIFFLE_MODEL(class On, class Token, class... Allocator)(Result<R>, On&& on, Token&& token, Allocator&&...) {
    return initiate<How, R>(strand_of(on), RIFFLE_PASS(token));
  }
};

struct Asynchronous {
  RIFFLE_MODEL(class Object, class... A)(Result<R>, Object&& object, A&&... arguments) {
    return initiate<When::Later, R>(strand_of(object),
                                    Search<TokenIn<A...>::kHere, A...>::get(RIFFLE_PASS(arguments)...));
  }
};

namespace executor {
struct construct {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { as<void*>(self) = kIsStrand<S> ? __riffle_allocate() : nullptr; }
  RIFFLE_MODEL(class S, class From, class... Rest)(Result<R>, S* self, From&& from, Rest&&...) {
    constexpr bool kNew = (kIsStrand<S> && !kIsStrand<Bare<From>>) || (kIsOldStrand<S> && !kIsOldStrand<Bare<From>>);
    if constexpr (sizeof(S) >= sizeof(void*))
      as<void*>(self) = kNew ? __riffle_allocate() : strand_of(static_cast<const Bare<From>&>(from));
  }
};
struct assign {
  RIFFLE_MODEL(class S, class From)(Result<R>, S* self, From&& from) {
    as<void*>(self) = strand_of(static_cast<const Bare<From>&>(from));
    return *self;
  }
};
struct get_executor {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    if constexpr (__is_reference(R)) {
      return as<Bare<R>>(self);
    } else {
      return made_of<R>(strand_of(self));
    }
  }
};
struct running_in_this_thread {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    return strand_of(self) ? strand_of(self) == __riffle_strand() : unknown<bool>();
  }
};
struct join {
  RIFFLE_MODEL(class S)(Result<R>, S*) {
    __riffle_join_tasks();
    return unknown<R>();
  }
};
using run = join;
using destroy = nothing;
using post = Submit<When::InLine>;
using defer = post;
using dispatch = Submit<When::AtOnce>;
using execute = dispatch;
using async = Asynchronous;
using wrap = unsupported_synchronization;
}  // namespace executor

namespace awaitable {
struct construct {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { as<void*>(self) = nullptr; }
  RIFFLE_MODEL(class S)(Result<R>, S* self, S&& other) { as<void*>(self) = take(as<void*>(&other)); }
};
using assign = OneWord<void*>::assign;
using valid = OneWord<void*>::is_set;
using destroy = nothing;
}  // namespace awaitable

namespace asio_functions {
template <class Work, class Token>
struct Spawned {
  template <class W>
  static void* word_of(W& work) {
    if constexpr (kAwaitable<W>) {
      return as<void*>(&work);
    } else {
      const auto started = work();
      return as<void*>(&started);
    }
  }

  void operator()() {
    void* error = nullptr;
#if __cpp_exceptions
    try {
      await_word<void>(word_of(work));
    } catch (...) {
      error = __riffle_caught();
    }
#else
    await_word<void>(word_of(work));
#endif
    if constexpr (!kDetached<Token>) complete(Failure{error});
  }

  struct Failure {
    template <class T>
    operator T() const {
      return made_of<T>(error);
    }
    void* error;
  };
  void complete(Failure failure) {
    if constexpr (kHasExecutor<const Token&>)
      __riffle_unsupported(nullptr, "a bound executor on the token of co_spawn");
    call_with_unknowns(token, failure);
  }

  Work work;
  Token token;
};

/// Work that starts on its own executor when it is awaited.
template <class Work>
struct Awaited {
  Awaited(void* on, Work given) : strand(on), work(static_cast<Work&&>(given)) {}

  static void take_result(Job& to, Job* from) {
    if (!from) return __riffle_unsupported(nullptr, "co_spawn of a coroutine with no body");
    from->finish();
    to.value = from->value;
    to.word = from->word;
  }

  static void run(Job* outer) {
    auto* self = static_cast<Awaited*>(outer->captures);
    Job* inner = Job::create();
    inner->captures = self;
    inner->started = 1;
    inner->run = [](Job* job) {
      take_result(*job, job_in(Spawned<Work, int>::word_of(static_cast<Awaited*>(job->captures)->work)));
    };
    dispatch_task(self->strand, [inner] { Job::run_detached(inner); });
    suspend();
    resume();
    take_result(*outer, inner);
  }

  void* strand;
  Work work;
};

struct co_spawn {
  RIFFLE_MODEL(class On, class Work, class Token, class... Constraint)(Result<R>, On&& on, Work&& work, Token&& token,
                                                                       Constraint&&...) {
    if constexpr (__is_void(R)) {
      dispatch_task(strand_of(on), Spawned<Decayed<Work>, Decayed<Token>>{RIFFLE_PASS(work), RIFFLE_PASS(token)});
    } else if constexpr (kAwaitable<R>) {
      Job* job = Job::create();
      job->run = Awaited<Decayed<Work>>::run;
      job->captures = make<Awaited<Decayed<Work>>>(strand_of(on), RIFFLE_PASS(work));
      return made_of<R>(job);
    } else {
      __riffle_unsupported(nullptr, "co_spawn with this completion token");
      return unknown<R>();
    }
  }
};
struct make_strand {
  RIFFLE_MODEL(class... A)(Result<R>, A&&...) { return made_of<R>(__riffle_allocate()); }
};
using executor::async;
using executor::defer;
using executor::dispatch;
using executor::post;
using operator_with_no_model = unsupported_synchronization;
using spawn = unsupported_synchronization;
using async_initiate = unsupported_synchronization;
using async_compose = unsupported_synchronization;
using make_parallel_group = unsupported_synchronization;
}  // namespace asio_functions

}  // namespace __riffle
