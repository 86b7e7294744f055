// What Asio's initiating functions do with a completion token.
#pragma once
#pragma clang system_header

#include "asio_coroutines.hpp"
#include "stand_ins.hpp"

namespace __riffle {

RIFFLE_DETECT(kHasExecutor, decltype(some<T>().get_executor()));
RIFFLE_DETECT(kIsStrand, decltype(some<T>().get_inner_executor()));
RIFFLE_DETECT(kIsOldStrand, decltype(some<T>().wrap(some<void (*)()>()), some<T>().running_in_this_thread()));
RIFFLE_DETECT(kHasExecute, decltype(some<T>().execute(some<void (*)()>())));
RIFFLE_DETECT(kHasContext, decltype(some<T>().context(), some<T>().running_in_this_thread()));
/// In some versions, `execute` is private in the executors of a context and of a pool.
template <class T>
constexpr bool kExecutes = kHasExecute<T> || kHasContext<T>;
RIFFLE_DETECT(kDetached, typename T::template executor_with_default<int>);
// Adaptors such as redirect_error and as_tuple.
RIFFLE_DETECT(kAdapts, decltype(some<T>().token_));
RIFFLE_DETECT(kRedirects, decltype(some<T>().ec_));
RIFFLE_DETECT(kBinds, typename T::target_type);

RIFFLE_DETECT(kBindsExecutor, decltype(some<typename T::executor_type>(), some<const T&>().get_executor()));
RIFFLE_DETECT(kBindsAllocator,
              decltype(some<typename T::allocator_type>(), some<const T&>().get_allocator().allocate(1)));

template <class R, class C>
Result<C> class_of(R (C::*)());
template <class R, class C>
Result<C> class_of(R (C::*)() const);
/// A class of the user's that derives from a socket or a context of Asio's.
RIFFLE_DETECT(kExtendsAsio, If<kOfAsio<typename decltype(class_of(&T::get_executor))::Type>>);

template <class T>
constexpr bool is_foreign() {
  if constexpr (__is_class(T)) return !kOfAsio<T> && !kExtendsAsio<T>;
  return false;
}

template <class T>
void* executor_of(const T& object) {
  void* word = nullptr;
  if constexpr (__is_pointer(T)) {
    word = as<void*>(object);
  } else if constexpr (kHasExecutor<T&>) {
    return executor_of(const_cast<T&>(object).get_executor());
  } else if constexpr (is_foreign<T>()) {
    __riffle_unsupported(nullptr, "an executor that is not one of Asio's");
  } else if constexpr (sizeof(T) >= sizeof(void*) && __is_class(T)) {
    word = as<void*>(__builtin_addressof(object));
  }
  return lapsed(word) ? nullptr : word;
}

/// The executor that a completion token is associated with.
template <class Token>
void* executor_for(const Token& token, void* otherwise) {
  if constexpr (kBindsExecutor<Token>) {
    return executor_of(token);
  } else if constexpr (kAdapts<Token>) {
    return executor_for(token.token_, otherwise);
  } else {
    return otherwise;
  }
}

/// Passes for an execution context, to ask Asio's own trait about a handler. `Near`, a type of Asio's, lets
/// argument-dependent lookup find the function, since no model can name Asio's namespace.
struct NoExecutor {};
template <class Near>
struct NoContext {
  using executor_type = NoExecutor;
  NoExecutor get_executor() const;
  template <class T>
  operator T&() const;
};
template <class Token, class Near, class = void>
constexpr bool kAssociated = false;
template <class Token, class Near>
constexpr bool kAssociated<
    Token, Near,
    typename After<decltype(get_associated_executor(some<const Token&>(), some<NoContext<Near>&>())), void>::Type> =
    !__is_same(Bare<decltype(get_associated_executor(some<const Token&>(), some<NoContext<Near>&>()))>, NoExecutor);

// Asio's own fallback for this hook takes any number of arguments.
RIFFLE_DETECT(kHasHook, decltype(asio_handler_invoke(some<void (*&)()>(), some<T*>())));
RIFFLE_DETECT(kHasFallback, decltype(asio_handler_invoke(some<void (*&)()>(), some<T*>(), 0)));

/// The ways in which a handler can change how Asio runs it, apart from `get_executor`.
template <class Near, class Token>
void check_customizations(const Token& token) {
  if constexpr (__is_class(Token)) {
    if constexpr (!kBindsExecutor<Token> && kAssociated<Token, Near>)
      __riffle_unsupported(nullptr, "a handler whose associated_executor is specialized");
    if constexpr (kHasHook<Token> && !kHasFallback<Token> && !kOfAsio<Token>)
      __riffle_unsupported(nullptr, "a handler with an asio_handler_invoke hook");
    if constexpr (kBindsAllocator<Token>) skip([&] { static_cast<void>(token.get_allocator().allocate(1)); });
  }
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

// So that `get<1>(tuple)` parses, and finds the library's.
template <int>
void get();
RIFFLE_DETECT(kHasSecond, decltype(get<1>(some<T&>()).get_executor()));

/// A socket that an operation gives is on this executor.
template <class T>
T outcome(void* executor) {
  T value = unknown<T>();
  if constexpr (kHasExecutor<T&>) as<void*>(__builtin_addressof(value)) = executor;
  if constexpr (kHasSecond<T>) as<void*>(__builtin_addressof(get<1>(value))) = executor;
  return value;
}

struct Outcome {
  template <class T>
  operator T() const {
    return outcome<T>(executor);
  }
  void* executor;
};

template <class T>
constexpr bool kIsInstance = false;
template <template <class...> class Of, class... A>
constexpr bool kIsInstance<Of<A...>> = true;

/// Calls a handler. An operation gives it an error and perhaps a value, which only the handler's parameters show.
template <When How, class F>
struct Completed {
  void operator()() {
    const Outcome any{executor};
    if constexpr (How != When::Completed) {
      function();
    } else if constexpr (!Calls<void, F&, Outcome>::kValue || !Calls<void, F&, Outcome, Outcome>::kValue) {
      call_with(function, any, any);
    } else if constexpr (kCallback<F> || kIsInstance<F>) {
      // It has default arguments, or is a wrapper such as std::bind's, which drops those that it does not need.
      function(any, any);
    } else {
      __riffle_wider("An Asio handler that takes either one argument or two may be given either.");
      unknown<bool>() ? static_cast<void>(function(any)) : static_cast<void>(function(any, any));
    }
  }
  F function;
  void* executor;
};

/// A handler on its way to the executor that it is associated with.
template <class F>
struct Forwarded {
  void operator()() { execute<When::Dispatched>(place, static_cast<F&&>(function)); }
  Work work;
  void* place;
  F function;
};

/// The same from a thread that has nothing else to do.
template <class F>
struct Arriving {
  void operator()() {
    if (queued(forwarded.place)) return forwarded();
    line_up_for(forwarded.place);
    forwarded.function();
  }
  Forwarded<F> forwarded;
};

/// Hands a handler to `via`, or for an operation to its context, and from there to `place`.
template <When How, bool Bound, class F>
void deliver(void* via, void* place, F function) {
  if constexpr (How == When::Completed) {
    Forwarded<F> forwarded{Work(place), place, static_cast<F&&>(function)};
    if (Executor* context = context_of(via)) return context->submit(context, How, handler_of(RIFFLE_PASS(forwarded)));
    post_task(nullptr, false, Arriving<F>{RIFFLE_PASS(forwarded)});
  } else {
    if constexpr (Bound) {
      if (via != place) return execute<How>(via, Forwarded<F>{Work(place), place, static_cast<F&&>(function)});
    }
    execute<How>(via, static_cast<F&&>(function));
  }
}

/// What the adaptors of a token do when its operation ends. False if they keep an error from being thrown.
template <class Token>
bool may_fail(Token& token) {
  if constexpr (kRedirects<Token>) {
    token.ec_ = unknown<Bare<decltype(token.ec_)>>();
    return false;
  } else if constexpr (kBinds<Token>) {
    return may_fail(token.get());
  } else {
    return !kAdapts<Token>;
  }
}

/// An operation that starts when it is awaited. Without `has_via` it passes only through the token's executor.
template <When How, class T, class Token>
struct AwaitedOperation {
  static void run(Job* job) {
    auto* self = static_cast<AwaitedOperation*>(job->captures);
    void* place = executor_for(self->token, home_of(__riffle_strand()));
    void* via = self->has_via ? self->via : place;
    if (queued(via) || queued(place)) {
      await_operation(place, [via, place](Wake wake) { deliver<How, true>(via, place, static_cast<Wake&&>(wake)); });
    } else {
      hop<How>(How == When::Completed ? nullptr : via, place);
    }
    if (How == When::Completed && may_fail(self->token)) awaited<void>();
    if constexpr (!__is_void(T)) job->value = ::new (Place{__riffle_allocate()}) T(outcome<T>(self->of_result));
  }

  bool has_via;
  void* via;
  void* of_result;
  Token token;
};

template <class R, class Body>
R job_of(Body&& body) {
  Job* job = Job::create();
  job->run = Bare<Body>::run;
  job->captures = make<Bare<Body>>(RIFFLE_PASS(body));
  return made_of<R>(job);
}

/// What an initiating function does with its completion token.
template <When How, class R, class Token>
R initiate(bool has_via, void* via, void* of_result, Token&& token) {
  using Own = Decayed<Token>;
  if constexpr (kAwaitable<R>) {
    return job_of<R>(AwaitedOperation<How, typename R::value_type, Own>{has_via, via, of_result, RIFFLE_PASS(token)});
  } else if constexpr (!__is_void(R) || kAdapts<Own>) {
    if (How != When::Completed || !kWaits<R> || queued(via))
      __riffle_unsupported(nullptr, "a completion token of this kind");
    return unknown<R>();
  } else if constexpr (kDetached<Own>) {
    if (queued(via)) deliver<How, false>(via, via, [] {});
  } else {
    void* place = executor_for(token, via);
    deliver<How, kBindsExecutor<Own>>(has_via ? via : place, place, Completed<How, Own>{RIFFLE_PASS(token), of_result});
  }
}

template <When How>
struct Submit {
  RIFFLE_MODEL(class Token)(Result<R>, Token&& token) {
    return initiate<How, R>(false, nullptr, nullptr, RIFFLE_PASS(token));
  }
  RIFFLE_MODEL(class On, class Token, class... Allocator)(Result<R>, On&& on, Token&& token, Allocator&&...) {
    check_customizations<Bare<On>>(token);
    return initiate<How, R>(true, executor_of(on), nullptr, RIFFLE_PASS(token));
  }
};

RIFFLE_DETECT(kIsContext, decltype(some<T>().stop(), some<T>().get_executor()));

/// `accept` may be told which executor the new socket gets.
inline void* executor_among(void* otherwise) { return otherwise; }
template <class First, class... Rest>
void* executor_among(void* otherwise, First& first, Rest&...) {
  if constexpr (kExecutes<First&> || kIsContext<First&>) return executor_of(first);
  return otherwise;
}

struct Asynchronous {
  /// A completion condition, say, is called at times that the model does not have.
  template <class Token, class A>
  static void hand_on_unless(A& argument) {
    if constexpr (!__is_same(Bare<A>, Token) && kCallback<Decayed<A>>) hand_on(argument);
  }

  RIFFLE_MODEL(class Object, class... A)(Result<R>, Object&& object, A&&... arguments) {
    using Token = Bare<decltype(Search<TokenIn<A...>::kHere, A...>::get(RIFFLE_PASS(arguments)...))>;
    (hand_on_unless<Token>(arguments), ...);
    __riffle_assume("Each Asio operation completes in the end, even if nothing answers or cancels it.");
    if constexpr (kAwaitable<R>) __riffle_assume("An awaited Asio operation throws its error only inside a try.");
    if constexpr (is_foreign<Bare<Object>>()) __riffle_unsupported(nullptr, "a stream that is not one of Asio's");
    check_customizations<Bare<Object>>(Search<TokenIn<A...>::kHere, A...>::get(RIFFLE_PASS(arguments)...));
    void* via = executor_of(object);
    return initiate<When::Completed, R>(true, via, executor_among(via, arguments...),
                                        Search<TokenIn<A...>::kHere, A...>::get(RIFFLE_PASS(arguments)...));
  }
};

}  // namespace __riffle
