// Asio, in Boost or standalone. The first word of an executor, and of anything that has one, is the executor as
// asio_contexts.hpp describes it.
#pragma once
#pragma clang system_header

#include "asio_spawn.hpp"

namespace __riffle {

/// A layer of a stream, or the stream under it: all have one executor.
struct same_executor {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    if constexpr (__is_reference(R)) {
      return as<Bare<R>>(self);
    } else {
      return made_of<R>(executor_of(self));
    }
  }
};

RIFFLE_DETECT(kIsError, decltype(some<T>().category()));

namespace executor {
RIFFLE_DETECT(kNamesInner, typename T::inner_executor_type);

template <class S, class From>
constexpr bool makes_strand() {
  if constexpr (kNamesInner<S>) return !kIsStrand<From> || __is_same(typename S::inner_executor_type, From);
  return kIsOldStrand<S> && !kIsOldStrand<From>;
}

struct construct {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    if constexpr (sizeof(S) >= sizeof(void*)) as<void*>(self) = kIsStrand<S> ? Strand::create(nullptr) : nullptr;
  }
  RIFFLE_MODEL(class S, class From, class... Rest)(Result<R>, S* self, From&& from, Rest&&...) {
    void* word = executor_of(static_cast<const Bare<From>&>(from));
    if constexpr (makes_strand<S, Bare<From>>()) word = Strand::create(word);
    if constexpr (sizeof(S) >= sizeof(void*)) as<void*>(self) = word;
  }
};
struct assign {
  // A descriptor's `assign`, which takes a native handle, has this name too and gives nothing.
  RIFFLE_MODEL(class S, class From, class = If<!__is_void(R)>)(Result<R>, S* self, From&& from) {
    construct::run(Result<void>(), self, from);
    return *self;
  }
};
struct swap {
  RIFFLE_MODEL(class S, class Other)(Result<R>, S* self, Other& other) {
    void* mine = as<void*>(self);
    as<void*>(self) = as<void*>(&other);
    as<void*>(&other) = mine;
  }
};
template <bool Wanted>
struct IsSet {
  // Older versions convert to a pointer to a function, in place of a bool.
  RIFFLE_MODEL(class S, class = If < __is_same(R, bool) || __is_function(__remove_pointer(R)) >)(Result<R>, S* self) {
    const bool set =
        __riffle_is_object(executor_of(self)) || guess<bool>("An executor that comes from outside may be empty.");
    return R(static_cast<long>(set == Wanted));
  }
};
using to_bool = IsSet<true>;
using convert = to_bool;
using negate = IsSet<false>;
struct get_inner_executor {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    return made_of<R>(__riffle_is_object(as<void*>(self)) ? as<Executor*>(self)->inner : nullptr);
  }
};
struct context {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    if (Context* own = context_of(as<void*>(self))) return as<Bare<R>>(own->object);
    return as<Bare<R>>(__riffle_allocate());
  }
};
struct running_in_this_thread {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    void* word = executor_of(self);
    return __riffle_is_object(word) ? running_in(word) : unknown<bool>();
  }
};
template <int Change>
struct CountWork {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { count_work(context_of(as<void*>(self)), Change); }
};
struct accept {
  RIFFLE_MODEL(class S, class... A)(Result<R>, S* self, A&&... arguments) {
    (fill_in(arguments), ...);
    if constexpr (!(kIsError<A&> || ...)) awaited<void>();
    if constexpr (!__is_void(R)) return outcome<R>(executor_among(executor_of(self), arguments...));
  }
  template <class A>
  static void fill_in(A& argument) {
    if constexpr (!__is_const(A) && !kHasExecutor<A&> && !kExecutes<A&>) argument = unknown<A>();
  }
};
/// Properties change how an executor runs handlers and counts work, which only matters where riffle knows that.
struct require {
  RIFFLE_MODEL(class S, class... A)(Result<R>, S* self, A&&...) {
    if (as<void*>(self)) __riffle_unsupported(nullptr, "an executor's properties");
    return unknown<R>();
  }
};
using prefer = require;
using query = require;
using target = require;
using on_work_started = CountWork<1>;
using on_work_finished = CountWork<-1>;
using get_executor = same_executor;
using next_layer = same_executor;
using lowest_layer = same_executor;
using socket = same_executor;
using destroy = nothing;
using post = Submit<When::Posted>;
using defer = Submit<When::Deferred>;
using dispatch = Submit<When::Dispatched>;
using execute = dispatch;
using async = Asynchronous;
using wrap = unsupported_synchronization;
using bulk_execute = unsupported_synchronization;
}  // namespace executor

namespace io_context {
/// Repeats prepare/contexts.cpp.
enum Runners { kHandlers = 1, kOthers = 2, kStatic = 4 };

inline Context* own(void* word) { return static_cast<Context*>(word); }

// One that is there before the handlers, and that none of them runs, is run from outside.
struct construct {
  RIFFLE_MODEL(class S, class... Hint)(Result<R>, S* self, Hint... hint) {
    const int runners = __riffle_who_runs(0, self);
    const bool early = __riffle_in_setup() || (runners & kStatic) != 0;
    if (early && (runners & kHandlers) != 0 && (runners & kOthers) != 0)
      __riffle_unsupported(nullptr, "contexts made at one place, of which handlers run only some");
    Context* context = early && (runners & kHandlers) == 0 ? nullptr : Context::create(self);
    if (context) context->one_thread = ((hint == 1) || ...);
    as<void*>(self) = context;
  }
};

/// Other threads run it too, so `run` may also end before this handler's tasks have.
inline void help_outside_threads() {
  if (!unknown<bool>()) return __riffle_join_tasks();
  __riffle_wider("An Asio context that comes from outside may be stopped while it still has handlers.");
  always_counts();
}

template <class A>
void clear(A& argument) {
  if constexpr (kIsError<A&>) argument = A();
}

template <Context::Waiting Waiting, bool One>
struct Run {
  RIFFLE_MODEL(class S, class... A)(Result<R>, S* self, A&&... arguments) {
    (clear(arguments), ...);
    if (__riffle_runs_context(1, self) && as<void*>(self)) return own(as<void*>(self))->run(Waiting, One);
    if (Waiting == Context::kBlocks && !One) help_outside_threads();
    awaited<void>();
    return unknown<R>();
  }
};
struct stop {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    if (as<void*>(self)) return own(as<void*>(self))->stop();
    __riffle_assume("An Asio context or pool that comes from outside is run for ever, even after stop().");
    always_counts();
  }
};
struct stopped {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    if (!as<void*>(self)) return unknown<bool>();
    const Context::Locked locked(as<void*>(self));
    return own(as<void*>(self))->stopped;
  }
};
struct restart {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    const Context::Locked locked(as<void*>(self));
    if (as<void*>(self)) own(as<void*>(self))->stopped = false;
  }
};
struct destroy {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    if (as<void*>(self)) own(as<void*>(self))->shut_down();
  }
};
using run = Run<Context::kBlocks, false>;
using run_one = Run<Context::kBlocks, true>;
using poll = Run<Context::kPolls, false>;
using poll_one = Run<Context::kPolls, true>;
using run_for = Run<Context::kTimed, false>;
using run_until = run_for;
using run_one_for = Run<Context::kTimed, true>;
using run_one_until = run_one_for;
using reset = restart;
using executor::dispatch;
using executor::get_executor;
using executor::post;
using other = unsupported_synchronization;
}  // namespace io_context

namespace thread_pool {
struct construct {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    const long size = unknown<long>();
    if (size < 2) __builtin_unreachable();
    create(self, size);
  }
  RIFFLE_MODEL(class S)(Result<R>, S* self, unsigned long given) {
    const long size = static_cast<long>(given);
    __riffle_assume("An Asio pool whose size is not known has at least one thread.");
    if (!__riffle_is_known(size) && size < 1) __builtin_unreachable();
    create(self, size);
  }
  static void create(void* self, long size) {
    Context* pool = Context::create(self);
    pool->grow = Context::add_thread;
    pool->size = size;
    pool->one_thread = __riffle_is_known(size) && size == 1;
    pool->joinable = true;
    pool->work = 1;
    as<void*>(self) = pool;
  }
};
struct join {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    as<void*>(self) ? io_context::own(as<void*>(self))->join() : io_context::help_outside_threads();
  }
};
struct destroy {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    Context* pool = io_context::own(as<void*>(self));
    if (!pool) return __riffle_unsupported(nullptr, "destroying a pool that comes from outside");
    pool->stop();
    pool->join();
    pool->shut_down();
  }
};
using wait = join;
using get_executor = same_executor;
using executor = same_executor;
using io_context::stop;
using other = unsupported_synchronization;
}  // namespace thread_pool

namespace work_guard {
struct Guard {
  void* executor;
  bool owns;
};
// io_context::work has no room for the flag, and no use for it.
template <class S>
bool owns(S* self) {
  if constexpr (sizeof(S) >= sizeof(Guard)) return as<Guard>(self).owns;
  return true;
}
template <class S>
void set(S* self, void* executor, bool owning) {
  if constexpr (sizeof(S) >= sizeof(void*)) as<void*>(self) = executor;
  if constexpr (sizeof(S) >= sizeof(Guard)) as<Guard>(self).owns = owning;
}
template <class S>
void* guarded(S* self) {
  return sizeof(S) >= sizeof(void*) ? executor_of(self) : nullptr;
}

struct construct {
  RIFFLE_MODEL(class S, class From)(Result<R>, S* self, From&& from) {
    if constexpr (__is_same(From, S)) {
      set(self, guarded(&from), owns(&from));
      set(&from, guarded(self), false);
    } else {
      bool owning = true;
      if constexpr (__is_same(Bare<From>, S)) owning = owns(&from);
      set(self, executor_of(from), owning);
      if (owning) count_work(context_of(guarded(self)), 1);
    }
  }
};
struct reset {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    if (!owns(self)) return;
    count_work(context_of(guarded(self)), -1);
    set(self, guarded(self), false);
  }
};
struct owns_work {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return context_of(guarded(self)) ? owns(self) : unknown<bool>(); }
};
using destroy = reset;
using executor::get_executor;
using get_io_context = executor::context;
using other = unsupported_synchronization;
}  // namespace work_guard

/// Classes that riffle does not look into. One that is called holds a handler, or acts on an executor.
namespace asio_opaque {
struct call {
  RIFFLE_MODEL(class S, class... A)(Result<R>, S*, A&&... arguments) {
    if (!kExecutes<Bare<R>> || !(kExecutes<A&> || ...) || executor_among(nullptr, arguments...))
      __riffle_unsupported(nullptr, "calling this object of Asio's");
    return unknown<R>();
  }
};
}  // namespace asio_opaque

namespace asio_unmodelled {
using construct = nothing;
using destroy = nothing;
using other = unsupported_synchronization;
}  // namespace asio_unmodelled

namespace asio_functions {
struct make_strand {
  RIFFLE_MODEL(class On, class... A)(Result<R>, On&& on, A&&...) { return made_of<R>(Strand::create(executor_of(on))); }
};
struct make_work_guard {
  RIFFLE_MODEL(class On, class... Constraint)(Result<R>, On&& on, Constraint&&...) {
    if (!(kExecutes<On&> || kHasExecutor<On&>)) __riffle_unsupported(nullptr, "a work guard for a handler");
    R guard = blank<R>();
    work_guard::construct::run(Result<void>(), &guard, on);
    return guard;
  }
};
struct get_associated_executor {
  RIFFLE_MODEL(class Token, class... A)(Result<R>, Token&& token, A&&... otherwise) {
    return made_of<R>(executor_for(token, executor_among(nullptr, otherwise...)));
  }
};
struct get_lowest_layer {
  RIFFLE_MODEL(class S)(Result<R> result, S& stream) { return same_executor::run(result, &stream); }
};
template <bool Equal>
struct SameExecutor {
  RIFFLE_MODEL(class A, class B, class = If < kExecutes<A> & kExecutes < B >>)(Result<R>, const A& left,
                                                                               const B& right) {
    void* one = executor_of(left);
    void* other = executor_of(right);
    if (__riffle_is_object(one) && __riffle_is_object(other)) return (one == other) == Equal;
    return guess<bool>("An executor that comes from outside may equal any other.");
  }
};
using equal = SameExecutor<true>;
using unequal = SameExecutor<false>;
/// Such a token hides its executor from `executor_for`.
struct Unseen {
  RIFFLE_MODEL(class... A)(Result<R>, A&&... arguments) {
    if constexpr (((kHasExecutor<A&> || kAdapts<Bare<A>>) || ...))
      __riffle_unsupported(nullptr, "this adaptor around a token with an executor or an adaptor of its own");
    return unknown<R>();
  }
};
/// On a stream of Asio's these have no body, and so no model.
struct OnForeignStream {
  RIFFLE_MODEL(class S, class... A, class = If<is_foreign<S>()>)(Result<R>, S&, A&&...) {
    __riffle_unsupported(nullptr, "a stream that is not one of Asio's");
    return unknown<R>();
  }
};
using read = OnForeignStream;
using read_at = OnForeignStream;
using read_until = OnForeignStream;
using write = OnForeignStream;
using write_at = OnForeignStream;
using bind_allocator = Unseen;
using bind_cancellation_slot = Unseen;
using append = Unseen;
using prepend = Unseen;
using consign = Unseen;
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
