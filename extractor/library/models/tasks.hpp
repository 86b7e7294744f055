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

/// Stands in for the strand of a coroutine of Asio's that needs more than a lock; see asio_coroutines.hpp. The first
/// word of a strand is null.
struct Seat {
  void (*resume)(Seat*);
  void (*leave)(Seat*);
  void* home;   // its own executor
  void* place;  // the one that it is on for now
  void* lock;   // the strand that it holds
};

inline Seat* seat_in(void* strand) {
  return __riffle_is_object(strand) && static_cast<Seat*>(strand)->resume ? static_cast<Seat*>(strand) : nullptr;
}
inline void* home_of(void* strand) { return seat_in(strand) ? static_cast<Seat*>(strand)->home : strand; }
inline void* place_of(void* strand) { return seat_in(strand) ? static_cast<Seat*>(strand)->place : strand; }
inline void* lock_of(void* strand) { return seat_in(strand) ? static_cast<Seat*>(strand)->lock : strand; }

inline void enter(void* strand) {
  __riffle_set_strand(strand);
  if (strand) __riffle_lock(strand, kStrand);
}

inline void line_up_for(void* strand) {
  if (strand) __riffle_line_up(strand);
  enter(strand);
}

inline void leave() {
  if (Seat* seat = seat_in(__riffle_strand())) return seat->leave(seat);
  if (__riffle_strand()) __riffle_unlock(__riffle_strand(), kStrand);
}

/// Lets the strand's other tasks run until `resume`. A task that was started inside its caller parts from it here.
inline void suspend() { __riffle_split() ? __riffle_set_strand(lock_of(__riffle_strand())) : leave(); }

inline void resume() {
  if (Seat* seat = seat_in(__riffle_strand())) return seat->resume(seat);
  line_up_for(__riffle_strand());
}

/// A thread that ends lets go of a strand by itself, but not of a seat.
struct Seating {
  ~Seating() {
    if (Seat* seat = seat_in(__riffle_strand())) seat->leave(seat);
  }
};

template <class Task>
void run_posted(void* task) {
  const struct End {
    ~End() { __riffle::dispose(task); }
    Task* task;
  } end{static_cast<Task*>(task)};
  end.task->template call<void>();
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
/// As a template, it keeps the points-to analysis from taking one kind of task for another.
template <void (*Run)(void*)>
void run_at_once(void* task) {
  Run(task);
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
  void (*run)(Job*);
  long mark;              // where a coroutine's frame has a word that never changes
  void* captures;         // what the coroutine's start has left for its body
  void (*discard)(Job*);  // destroys the parameters of a coroutine that has not run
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
    discard = nullptr;
    run_at_once<run_detached>(this);
  }

  void finish() {
    if (!started) return discard = nullptr, run(this);
    if (!__atomic_load_n(&done, __ATOMIC_SEQ_CST)) {
      suspend();
      __riffle_await(&done, kNonZero);
      resume();
    }
    if (error) __riffle_rethrow(error);
  }

  void abandon() {
    if (discard) take(discard)(this);
  }
};

inline Job* job_in(void* word) {
  return __riffle_is_object(word) && static_cast<Job*>(word)->mark == kJob ? static_cast<Job*>(word) : nullptr;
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

/// Which members of a promise or an awaiter have bodies that riffle follows. policy/coroutine_policy.cpp sets it.
enum { kNoBodies, kFollowedBodies, kSomeBodies, kBodiesOfAsio };
template <class T>
struct Bodies {
  enum : int { kValue = kNoBodies };
  static_assert(sizeof(T) != 0, "it must be complete");
};
template <class T>
constexpr bool kFollowed = +Bodies<T>::kValue == kFollowedBodies;
template <class T>
constexpr bool kOfAsio = +Bodies<T>::kValue == kBodiesOfAsio;

/// What LLVM makes of a coroutine with a followed promise; see prepare/frames.hpp.
struct Frame {
  void (*resume)(void* self, void** next);
  void (*destroy)(void* self);
};

inline void run_frames(void* frame) {
  while (frame) {
    if (!__riffle_is_object(frame) || job_in(frame))
      return __riffle_unsupported(nullptr, "resuming a coroutine that riffle has not seen start");
    void* next = nullptr;
    if (!static_cast<Frame*>(frame)->resume) return __riffle_unsupported(nullptr, "resuming a coroutine that is done");
    static_cast<Frame*>(frame)->resume(frame, &next);
    frame = next;
  }
}

template <class R>
constexpr bool kJobBeside = sizeof(R) < sizeof(void*) || (kFollowed<R> && !kNamesPromise<R>);

/// An awaitable that has no word to spare leaves its job here for the `co_await` that follows.
template <class R>
void*& job_beside() {
  static thread_local void* job;
  return job;
}

template <class R>
R awaitable_of(Job* job) {
  if constexpr (kJobBeside<R>) {
    if (job_beside<R>()) __riffle_unsupported(nullptr, "keeping an awaitable for later");
    job_beside<R>() = job;
  }
  return made_of<R>(job);
}

inline bool is_outside_awaitable(void* word) {
  return !__riffle_is_object(word) && __riffle_is_known(reinterpret_cast<long>(word)) &&
         reinterpret_cast<long>(word) == kOutsideAwaitable;
}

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
  if (!is_outside_awaitable(word)) {
    __riffle_unsupported(nullptr,
                         "awaiting this, which is neither a coroutine nor the result of a function with no body");
  }
  suspend();
  resume();
  return awaited<T>();
}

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

/// Calls it with as many copies of `any` as it takes.
template <class F, class Any, class... A>
void call_with(F& function, Any any, A... given) {
  if constexpr (Calls<void, F&, A...>::kValue) {
    function(given...);
  } else if constexpr (sizeof...(A) < 4) {
    __riffle::call_with(function, any, given..., any);
  } else {
    __riffle_unsupported(nullptr, "a completion token of this kind");
  }
}

template <class F>
struct Completion {
  void operator()() { call_with(function, Anything()); }
  F function;
};

template <class F>
Completion<Decayed<F>> completion(F&& function) {
  return {RIFFLE_PASS(function)};
}

}  // namespace __riffle
