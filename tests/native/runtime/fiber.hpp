// Threads as fibers on one real thread. A fiber stops before each step, and says which moves it has.
#pragma once

#include <array>
#include <csetjmp>
#include <cstddef>
#include <cstdint>

namespace native {

inline constexpr int kMaxFibers = 16;

/// Sets of move numbers. A spurious move is possible, but nobody may count on it to end a deadlock.
struct Moves {
  std::uint32_t real = 0;
  std::uint32_t spurious = 0;
};

/// What the C++ runtime keeps for each real thread.
struct ThreadLocals {
  std::array<void*, 2> exceptions;
  void* once_callable;
  void (*once_call)();
};

struct Fiber {
  std::jmp_buf context;
  ThreadLocals locals;
  void (*body)(void*);
  void* argument;
  std::byte* stack_low;
  Moves (*moves)(const void* closure);
  const void* closure;
  const void* sleeps_on;
  std::uint32_t held_exclusive;
  std::uint32_t held_shared;
  int open_calls;
  bool finished;
  bool may_idle;
  bool timed_out;
};

struct Fibers {
  int count;
  std::array<Fiber, kMaxFibers> all;
};

extern Fibers fibers;

/// Null during set-up, and in observers.
extern Fiber* running;

inline int number_of(const Fiber& fiber) { return static_cast<int>(&fiber - fibers.all.data()); }

/// Lets the fiber take one step. Gives what `fail` was called with, or null.
const char* resume(Fiber& fiber, int move);

/// Ends the run that the calling fiber is part of.
[[noreturn]] void fail(const char* outcome);

int pause(Moves (*moves)(const void*), const void* closure);

/// Stops until the explorer picks one of `moves()`, and gives its number.
template <class Offer>
int pause(const Offer& moves) {
  return pause([](const void* closure) -> Moves { return (*static_cast<const Offer*>(closure))(); }, &moves);
}

template <class Condition>
void pause_until(const Condition& ready) {
  pause([&] { return Moves{.real = ready() ? 1U : 0U}; });
}

inline void yield() {
  pause([](const void*) { return Moves{.real = 1}; }, nullptr);
}

inline void yield_unless_in_call() {
  if (running->open_calls == 0) yield();
}

}  // namespace native
