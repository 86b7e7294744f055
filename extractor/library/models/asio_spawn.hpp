// asio::awaitable and co_spawn.
#pragma once
#pragma clang system_header

#include "asio_operations.hpp"

namespace __riffle {

namespace awaitable {
struct construct {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { as<void*>(self) = nullptr; }
  RIFFLE_MODEL(class S)(Result<R>, S* self, S&& other) { as<void*>(self) = take(as<void*>(&other)); }
};
struct destroy {
  RIFFLE_MODEL(class S)(Result<R>, S* self) {
    if (Job* job = job_in(as<void*>(self))) job->abandon();
  }
};
struct assign {
  RIFFLE_MODEL(class S)(Result<R>, S* self, S&& other) {
    void* mine = as<void*>(self);
    as<void*>(self) = as<void*>(&other);
    as<void*>(&other) = mine;
    return *self;
  }
};
struct valid {
  RIFFLE_MODEL(class S)(Result<R>, S* self) { return as<void*>(self) != nullptr; }
};
}  // namespace awaitable

namespace asio_functions {
template <class Coroutine>
auto awaitable_from(Coroutine& work, int) -> decltype(work()) {
  return work();
}
template <class Coroutine>
Coroutine awaitable_from(Coroutine& work, long) {
  return static_cast<Coroutine&&>(work);
}

/// Runs the coroutine that co_spawn was given, and gives a job that holds how it ended.
template <class Coroutine>
Job* run_spawned(Coroutine& work) {
  Job* ended = Job::create();
  ended->started = ended->done = 1;
  ended->error = thrown_by([&] {
    const auto started = awaitable_from(work, 0);
    using T = typename Bare<decltype(started)>::value_type;
    if constexpr (__is_void(T)) {
      await_word<void>(as<void*>(&started));
    } else {
      ended->value = ::new (Place{__riffle_allocate()}) T(await_word<T>(as<void*>(&started)));
    }
  });
  return ended;
}

struct Failure {
  template <class T>
  operator T() const {
    return made_of<T>(error);
  }
  void* error;
};

/// Calls the handler of co_spawn.
template <class T, class F>
struct Report {
  void operator()() {
    if constexpr (__is_void(T)) {
      function(Failure{ended->error});
    } else {
      function(Failure{ended->error}, ended->error ? T() : static_cast<T&&>(*static_cast<T*>(ended->value)));
    }
  }
  F function;
  Job* ended;
};

/// Hands the outcome to a coroutine that awaits co_spawn.
struct Resume {
  void operator()() {
    awaiting->value = ended->value;
    awaiting->error = ended->error;
    wake();
  }
  Wake wake;
  Job* awaiting;
  Job* ended;
};

template <class Coroutine>
struct Detached {
  void operator()() { run_spawned(coroutine); }
  Work work;
  Coroutine coroutine;
};

template <class Coroutine, class Done>
struct Spawned {
  void operator()() {
    void* seat = __riffle_strand();
    done.ended = run_spawned(coroutine);
    // Asio posts the handler of a coroutine that has never suspended. Only a seat shows that it has.
    if (seat_in(seat) ? seat == __riffle_strand() : !runs_at_once())
      return execute<When::Posted>(place, static_cast<Done&&>(done));
    execute<When::Dispatched>(place, static_cast<Done&&>(done));
  }
  Work work;
  Work work_of_handler;
  void* place;
  Coroutine coroutine;
  Done done;
};

template <class Coroutine, class Token>
struct AwaitedSpawn {
  static void run(Job* job) {
    auto* self = static_cast<AwaitedSpawn*>(job->captures);
    void* place = executor_for(self->token, home_of(__riffle_strand()));
    await_operation(place, [self, place, job](Wake wake) {
      start_coroutine(self->on, Spawned<Coroutine, Resume>{Work(self->on), Work(place), place,
                                                           static_cast<Coroutine&&>(self->coroutine),
                                                           Resume{static_cast<Wake&&>(wake), job, nullptr}});
    });
    if (job->error) __riffle_rethrow(job->error);
  }
  void* on;
  Coroutine coroutine;
  Token token;
};

struct co_spawn {
  RIFFLE_MODEL(class On, class Given, class Token, class... Constraint)(Result<R>, On&& context, Given&& given,
                                                                        Token&& token, Constraint&&...) {
    using Coroutine = Decayed<Given>;
    using Own = Decayed<Token>;
    void* on = executor_of(context);
    check_customizations<Bare<On>>(token);
    if constexpr (kAdapts<Own> || !(__is_void(R) || kAwaitable<R>)) {
      __riffle_unsupported(nullptr, "co_spawn with this completion token");
      return unknown<R>();
    } else if constexpr (kAwaitable<R>) {
      return job_of<R>(AwaitedSpawn<Coroutine, Own>{on, RIFFLE_PASS(given), RIFFLE_PASS(token)});
    } else if constexpr (kDetached<Own>) {
      start_coroutine(on, Detached<Coroutine>{Work(on), RIFFLE_PASS(given)});
    } else {
      using Done = Report<typename decltype(awaitable_from(some<Coroutine&>(), 0))::value_type, Own>;
      void* place = executor_for(token, on);
      start_coroutine(on, Spawned<Coroutine, Done>{Work(on), Work(place), place, RIFFLE_PASS(given),
                                                   Done{RIFFLE_PASS(token), nullptr}});
    }
  }
};
}  // namespace asio_functions

}  // namespace __riffle
