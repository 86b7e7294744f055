// Strands, tasks that run later, and awaitables.
//
// A strand is a lock that a task holds except while it is suspended. An awaitable's first word points to a
// Job, which runs inside whoever awaits it, so entering and leaving a coroutine lets nobody else in.
#pragma once
#pragma clang system_header

#include "sequences.hpp"
#include "text.hpp"

namespace __riffle {

/// All zeros, whatever constructors the type has.
template <class T>
T blank() noexcept;

template <class R>
R made_of(const void* word) {
  R result = blank<R>();
  if constexpr (sizeof(R) >= sizeof word) as<const void*>(__builtin_addressof(result)) = word;
  return result;
}

/// A free choice.
bool runs_at_once() noexcept;

inline void enter(void* strand) {
  __riffle_set_strand(strand);
  if (strand) __riffle_lock(strand, kStrand);
}

/// Lets the strand's other tasks run until `resume`. A task that was started inside its caller parts from it here.
inline void suspend() {
  if (!__riffle_split() && __riffle_strand()) __riffle_unlock(__riffle_strand(), kStrand);
}

inline void resume() {
  if (__riffle_strand()) __riffle_line_up(__riffle_strand());
  enter(__riffle_strand());
}

template <class Task>
void run_posted(void* task) {
  static_cast<Task*>(task)->template call<void>();
  unmake(static_cast<Task*>(task));
}

template <class F>
void run_on(void* strand, F function) {
  enter(strand);
  function();
}

/// Runs it later. If `in_line`, after all that were put on that strand before it.
template <class F>
void post_task(void* strand, bool in_line, F&& function) {
  using Task = Bound<void (*)(void*, Decayed<F>), void*, Decayed<F>>;
  __riffle_post(run_posted<Task>, make<Task>(&run_on<Decayed<F>>, strand, RIFFLE_PASS(function)),
                in_line ? strand : nullptr);
}

/// The machine knows this function by name: a task that suspends above it goes on as a thread of its own.
inline void run_at_once(void (*run)(void*), void* task) { run(task); }

/// As `post_task`, but it may run inside the caller, and does so on the caller's own strand.
template <class F>
void dispatch_task(void* strand, F&& function) {
  void* own = __riffle_strand();
  const bool here = strand && strand == own;
  if (!here && !(runs_at_once() && (!strand || __riffle_try_lock(strand, kStrand, 0))))
    return post_task(strand, true, RIFFLE_PASS(function));
  using Task = Bound<Decayed<F>>;
  __riffle_set_strand(strand);
  run_at_once(run_posted<Task>, make<Task>(RIFFLE_PASS(function)));
  __riffle_set_strand(own);
  if (strand && !here) __riffle_unlock(strand, kStrand);
}

// Values of a store travel as one word. extractor/library/layouts.hpp repeats these.
constexpr long kAbsent = -0x7fffffffffffffffL;
constexpr long kAnything = kAbsent + 1;
constexpr long kOutsideAwaitable = kAbsent + 2;
constexpr long kJob = kAbsent + 3;

RIFFLE_DETECT(kOptional,
              decltype(some<T>().has_value(), *some<T>(), some<T&>().reset(), some<typename T::value_type>()));

template <class T>
constexpr bool is_word() {
  if constexpr (kOptional<T>) return is_word<typename T::value_type>();
  return __is_arithmetic(T) || __is_enum(T);
}

template <class T>
long encode(const T& value) {
  if constexpr (kText<T>) {
    return token_of(value);
  } else if constexpr (!is_word<T>()) {
    return 0;
  } else if constexpr (kOptional<T>) {
    return value.has_value() ? encode(*value) : kAbsent;
  } else if constexpr (__is_floating_point(T)) {
    return __builtin_bit_cast(long, static_cast<double>(value));
  } else {
    return static_cast<long>(value);
  }
}

template <class T>
T decode(long word) {
  if constexpr (is_word<T>()) {
    const bool known = __riffle_is_known(word);
    if constexpr (kOptional<T>) {
      if (known && word == kAbsent) return T();
      if (!known || word != kAnything) return T(decode<typename T::value_type>(word));
    } else if (!known || (word != kAnything && word != kAbsent)) {
      if constexpr (__is_floating_point(T)) return static_cast<T>(__builtin_bit_cast(double, word));
      if constexpr (!__is_floating_point(T)) return static_cast<T>(word);
    }
  }
  return unknown<T>();
}

struct Job {
  long mark;
  void (*run)(Job*);
  void* captures;  // what the coroutine's start has left for its body
  void* value;
  long word;  // instead of `value`, for an operation on a store
  void* error;
  int started;  // eagerly, so it is running or done
  int done;

  static Job* create() {
    Job* job = make<Job>();
    job->mark = kJob;
    return job;
  }

  static void run_detached(void* self) {
    Job* job = static_cast<Job*>(self);
#if __cpp_exceptions
    try {
      job->run(job);
    } catch (...) {
      job->error = __riffle_caught();
    }
#else
    job->run(job);
#endif
    __atomic_store_n(&job->done, 1, __ATOMIC_SEQ_CST);
  }

  void start() {
    if (started) return;
    started = 1;
    run_at_once(run_detached, this);
  }

  void finish() {
    if (!started) return run(this);
    if (!__atomic_load_n(&done, __ATOMIC_SEQ_CST)) {
      suspend();
      __riffle_await(&done, kNonZero);
      resume();
    }
    if (error) __riffle_rethrow(error);
  }
};

inline Job* job_in(void* word) {
  return __riffle_is_object(word) && static_cast<Job*>(word)->mark == kJob ? static_cast<Job*>(word) : nullptr;
}

/// An awaitable with no room for a word leaves its job here for the `co_await` that follows.
template <class R>
void*& job_beside() {
  static thread_local void* job;
  return job;
}

template <class R>
R awaitable_of(Job* job) {
  if constexpr (sizeof(R) < sizeof job) {
    if (job_beside<R>()) __riffle_unsupported(nullptr, "keeping an awaitable for later");
    job_beside<R>() = job;
  }
  return made_of<R>(job);
}

/// Has no body, and may throw.
template <class T>
T awaited();

template <class T>
T await_word(void* word) {
  if (Job* job = job_in(word)) {
    job->finish();
    if constexpr (!__is_void(T)) {
      if (job->value) return static_cast<T&&>(*static_cast<Referred<T>*>(job->value));
      return decode<T>(job->word);
    } else {
      return;
    }
  }
  if (!__riffle_is_known(reinterpret_cast<long>(word)) || reinterpret_cast<long>(word) != kOutsideAwaitable) {
    __riffle_unsupported(nullptr,
                         "awaiting this, which is neither a coroutine nor the result of a function with no body");
  }
  suspend();
  resume();
  return awaited<T>();
}

RIFFLE_DETECT(kAwaiter, decltype(some<T>().await_ready()));
#if __cpp_impl_coroutine
RIFFLE_DETECT(kHasAwaiter, decltype(some<T>().operator co_await()));
#else
template <class T>
constexpr bool kHasAwaiter = false;
#endif
RIFFLE_DETECT(kNamesPromise, typename T::promise_type);
template <class T>
constexpr bool kAwaitable = kAwaiter<T> || kHasAwaiter<T> || kNamesPromise<T>;

/// Converts to any type, for a callback whose parameters riffle knows nothing of.
struct Anything {
  template <class T>
  operator T() const {
    return unknown<T>();
  }
};

template <class, class F, class... A>
struct Calls {
  static constexpr bool kValue = false;
};
template <class F, class... A>
struct Calls<typename After<decltype(some<F>()(some<A>()...)), void>::Type, F, A...> {
  static constexpr bool kValue = true;
};

template <class F, class... A>
void call_with_unknowns(F& function, A... unknowns) {
  if constexpr (Calls<void, F&, A...>::kValue) {
    function(unknowns...);
  } else if constexpr (sizeof...(A) < 4) {
    call_with_unknowns(function, unknowns..., Anything());
  } else {
    __riffle_unsupported(nullptr, "a completion token of this kind");
  }
}

template <class F>
struct Completion {
  void operator()() { call_with_unknowns(function); }
  F function;
};

template <class F>
Completion<Decayed<F>> completion(F&& function) {
  return {RIFFLE_PASS(function)};
}

}  // namespace __riffle
