// What a scenario uses to start handlers and to look at their state. A scenario is an `extern "C" void NAME()` in a
// library built with -fsanitize=thread; `explore` calls it once, then runs what it spawned under every schedule.
#pragma once

#include <cstddef>
#include <initializer_list>

namespace native {

/// Starts a thread, and gives its number.
int spawn(void (*body)(void*), void* argument);

/// An exception that escapes ends the thread, as it ends a handler.
template <class Body>
int spawn(Body body) {
  const auto run = [](void* closure) {
    try {
      (*static_cast<Body*>(closure))();
    } catch (...) {
    }
  };
  return spawn(run, new Body(static_cast<Body&&>(body)));
}

void join(int thread);

/// Every number from 0 to `count - 1`, each in its own runs.
int choose(int count);

template <class T>
T one_of(std::initializer_list<T> values) {
  return values.begin()[choose(static_cast<int>(values.size()))];
}

/// The calling thread may wait on a condition for ever without that being a deadlock.
void may_idle();

/// Timed waits never time out.
void no_timeouts();

/// Reports `race` for a data race, and ends a run with `memory-error` where it uses null or what is dead. If that use
/// also races, the report is `racing-memory-error`. A race between two `Call`s is also a `structure-race`.
void check_memory();

// For strict_library.hpp.

[[noreturn]] void fail_memory(bool races_with_death = false);
/// Fails if the byte is dead. This is no access, so it races with nothing.
void check_alive(const void* address);
/// Ends the life of a part of a block.
void vacate(const void* address, std::size_t size);

void begin_call(const void* structure, bool writes);
void end_call();

/// While it lives, the thread takes one indivisible step, which begins with an access to the structure.
template <bool Writes>
struct Call {
  explicit Call(const void* structure) { begin_call(structure, Writes); }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() { end_call(); }
};
using Reading = Call<false>;
using Writing = Call<true>;

// Observers run between steps, and their own reads are not steps.

/// Makes every access to the cell a step of its own, so that observers see each of its values.
void watch(const void* cell);
void on_state(void (*observer)());
void on_end(void (*observer)());
/// Watches the cell, and calls `observer` at each write of it, also of the same value.
void on_write(const void* cell, long (*read)(), void (*observer)(long before, long after));
bool any_lock_held();

/// Adds a line to the scenario's output, once however often it is reported.
void report(const char* label, std::initializer_list<long> values = {});

}  // namespace native
