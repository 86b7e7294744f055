// Threads, and what happens as one ends.
#pragma once
#pragma clang system_header

#include "exceptions.hpp"
#include "locks.hpp"

namespace __riffle {

/// Something to do as a thread ends.
struct Errand {
  void (*run)(void*);
  void* argument;
  Errand* next;

  static void add(Errand*& list, void (*run)(void*), void* argument) {
    list = make<Errand>(Errand{run, argument, list});
  }
  static void run_all(Errand*& list) {
    while (Errand* errand = list) {
      list = errand->next;
      errand->run(errand->argument);
    }
  }
  static void run_in_any_order(Errand*& list) {
    while (list) {
      Errand** link = &list;
      while ((*link)->next && unknown<bool>()) link = &(*link)->next;
      Errand* errand = *link;
      *link = errand->next;
      errand->run(errand->argument);
    }
  }
};

/// Each part is used only if the program mentions a function that needs it, and so costs other programs nothing.
struct ThisThread {
  bool spawned;  // so riffle sees its end, which it does not for a handler's own thread
  bool exiting;
  Errand* destructors;  // of its thread_local variables
  Errand* keys;
  Errand* notices;

  static ThisThread& get() {
    static thread_local ThisThread own;
    return own;
  }
  static bool may_exit() { return __riffle_mentions("pthread_exit") | __riffle_mentions("thrd_exit"); }
  static bool has_errands() {
    return __riffle_mentions("__cxa_thread_atexit") | __riffle_mentions("pthread_key_create") |
           __riffle_mentions("tss_create") | __riffle_mentions("__riffle_at_thread_exit");
  }
  static void end() {
    if (has_errands()) {
      Errand::run_all(get().destructors);
      Errand::run_in_any_order(get().keys);
    }
    __riffle_end_thread_locals();
    if (has_errands()) Errand::run_all(get().notices);
  }
};

extern "C" inline void __riffle_at_thread_exit(void (*notify)(void*), void* argument) {
  if (!ThisThread::get().spawned)
    __riffle_unsupported(nullptr, "an at_thread_exit function on a handler's own thread, whose end it does not see");
  Errand::add(ThisThread::get().notices, notify, argument);
}

/// The extractor knows this function by name: an exception that leaves it terminates.
template <class Task>
void run_thread(void* task) {
  if (ThisThread::has_errands()) ThisThread::get().spawned = true;
  {
    const auto end_task = [task] { __riffle::dispose(static_cast<Task*>(task)); };
    const Finally<decltype(end_task)> guard{end_task};
    static_cast<Task*>(task)->template call<void>();
  }
  if (ThisThread::may_exit() && ThisThread::get().exiting)
    __riffle_terminate("a catch clause keeps pthread_exit from unwinding, which aborts the program");
  ThisThread::end();
}

template <class... A>
long launch(A&&... call) {
  using Task = Bound<Decayed<A>...>;
  // The library allocates for a new thread, and a program that replaces `new` can see that. How often is up to it.
  const auto allocate = [] { ::operator delete(::operator new(sizeof(Task))); };
  allocate();
  skip(allocate);
  return __riffle_spawn(run_thread<Task>, make<Task>(RIFFLE_PASS(call)...));
}

/// The handle of the thread that runs constructors and initializers, unless `main` is a handler.
constexpr long kSetUpThread = 65;

inline long thread_id(long handle) {
  __riffle_assume(
      "Thread ids are small numbers in one fixed order, an ended thread's id is used again, and each task has its "
      "own.");
  if (handle == 0 || (handle > 0 && handle != kSetUpThread)) return handle;
  const long id = guess<long>("A thread that was there before the handlers may be one that runs a handler.");
  if (id == 0) __builtin_unreachable();
  return id;
}

namespace thread {
inline void discard(long handle) {
  if (handle > 0) __riffle_terminate("a joinable std::thread is destroyed or assigned to, which calls std::terminate");
}

inline void wait_for(long& handle) {
  const long other = handle;
  if (other == 0 || other == __riffle_self()) throw_system_error(other == 0 ? kInvalid : kWouldDeadlock);
  __riffle_join(other);
  handle = 0;
}

struct construct {
  RIFFLE_MODEL(class S, class... A)(Result<R>, S* self, A&&... call) {
    if constexpr (sizeof...(A) == 0) {
      as<long>(self) = 0;
    } else if constexpr ((__is_same(Bare<A>, S) && ...)) {
      as<long>(self) = take(as<long>((&call, ...)));
    } else {
      as<long>(self) = __riffle::launch(RIFFLE_PASS(call)...);
    }
  }
};
struct destroy {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { discard(as<long>(self)); }
};
struct assign {
  RIFFLE_MODEL(class S)(Result<R>, S* self, S&& other) {
    discard(as<long>(self));
    as<long>(self) = take(as<long>(&other));
    return *self;
  }
};
struct join {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { wait_for(as<long>(self)); }
};
struct detach {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    if (as<long>(self) == 0) throw_system_error(kInvalid);
    __riffle_detach(take(as<long>(self)));
  }
};
struct native_handle {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return as<long>(self); }
};
struct get_id {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return holding<R>(thread_id(as<long>(self))); }
};
using joinable = OneWord<long>::is_set;
using swap = OneWord<long>::swap;
}  // namespace thread

namespace jthread {
struct Thread {
  long handle;
  Stop* stop;

  void finish() noexcept {
    if (handle != 0) {
      Stop::request(stop);
      thread::wait_for(handle);
    }
    Stop::add_sources(stop, -1);
  }
};

template <class Token, class F, class... A>
auto start(int, Stop* stop, F&& function, A&&... arguments) ->
    typename After<decltype(some<Decayed<F>>()(some<Token>(), some<Decayed<A>>()...)), long>::Type {
  return __riffle::launch(RIFFLE_PASS(function), holding<Token>(stop), RIFFLE_PASS(arguments)...);
}
template <class Token, class... A>
long start(long, Stop*, A&&... call) {
  return __riffle::launch(RIFFLE_PASS(call)...);
}

struct construct {
  RIFFLE_MODEL(class S, class... A)(Result<R>, S* self, A&&... call) {
    Thread& thread = as<Thread>(self);
    if constexpr (sizeof...(A) == 0) {
      thread = Thread();
    } else if constexpr ((__is_same(Bare<A>, S) && ...)) {
      thread = take(as<Thread>((&call, ...)));
    } else {
      thread.stop = Stop::create();
      thread.handle = start<decltype(self->get_stop_token())>(0, thread.stop, RIFFLE_PASS(call)...);
    }
  }
};
struct destroy {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { as<Thread>(self).finish(); }
};
struct assign {
  RIFFLE_MODEL(class S)(Result<R>, S* self, S&& other) {
    if (self == &other) return *self;
    as<Thread>(self).finish();
    as<Thread>(self) = take(as<Thread>(&other));
    return *self;
  }
};
struct request_stop {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return Stop::request(as<Thread>(self).stop); }
};
struct get_stop_token {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return holding<R>(as<Thread>(self).stop); }
};
struct get_stop_source {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return holding<R>(Stop::add_sources(as<Thread>(self).stop, 1)); }
};
using swap = OneWord<Thread>::swap;
using thread::detach;
using thread::get_id;
using thread::join;
using thread::joinable;
using thread::native_handle;
}  // namespace jthread

namespace functions {
using parallel_algorithm = unsupported_synchronization;
struct notify_all_at_thread_exit {
  struct Notice {
    const void* condition;
    const void* mutex;

    static void give(void* notice) {
      __riffle_unlock(static_cast<Notice*>(notice)->mutex, kExclusive);
      __riffle_notify(static_cast<Notice*>(notice)->condition, 1);
    }
  };

  RIFFLE_MODEL(class C, class L)(Result<R>, C& condition, L&& lock) {
    __riffle_at_thread_exit(Notice::give, make<Notice>(Notice{&condition, lock.release()}));
  }
};
}  // namespace functions

}  // namespace __riffle
