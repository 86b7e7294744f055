#include "fiber.hpp"

#include <cxxabi.h>
#include <ucontext.h>

#include <cstring>
#include <mutex>

#include "harness.hpp"
#include "history.hpp"
#include "memory.hpp"

namespace native {

Fibers fibers;
Fiber* running;

namespace {

// Wiped below a fiber's frames before each step, or what other schedules left there would make equal states differ.
constexpr std::size_t kWipedBytes = 4096;

std::jmp_buf explorer;
int chosen_move;
const char* failure;

void swap_thread_locals(ThreadLocals& saved) {
  std::swap(saved.exceptions, *reinterpret_cast<std::array<void*, 2>*>(abi::__cxa_get_globals()));
  std::swap(saved.once_callable, std::__once_callable);
  std::swap(saved.once_call, std::__once_call);
}

[[gnu::noinline]] std::byte* below_caller() { return static_cast<std::byte*>(__builtin_frame_address(0)); }

void run_body() {
  running->body(running->argument);
  running->finished = true;
  _longjmp(explorer, 1);
}

[[noreturn]] void start(const Fiber& fiber) {
  // Filled once, so that every fiber starts from the same registers.
  static ucontext_t context;
  if (context.uc_stack.ss_size == 0) getcontext(&context);
  context.uc_stack = {.ss_sp = stack_top(number_of(fiber)) - kStackBytes, .ss_flags = 0, .ss_size = kStackBytes};
  makecontext(&context, run_body, 0);
  setcontext(&context);
  __builtin_unreachable();
}

}  // namespace

const char* resume(Fiber& fiber, int move) {
  std::memset(fiber.stack_low - kWipedBytes, 0, kWipedBytes);
  running = &fiber;
  chosen_move = move;
  failure = nullptr;
  swap_thread_locals(fiber.locals);
  if (_setjmp(explorer) == 0) {
    if (fiber.stack_low == stack_top(number_of(fiber))) start(fiber);
    _longjmp(fiber.context, 1);
  }
  swap_thread_locals(fiber.locals);
  running = nullptr;
  if (fiber.finished) {
    std::memset(&fiber, 0, sizeof fiber);
    fiber.finished = true;
    fiber.stack_low = stack_top(number_of(fiber));
  }
  return failure;
}

void fail(const char* outcome) {
  if (running == nullptr) __builtin_trap();
  failure = outcome;
  _longjmp(explorer, 1);
}

int pause(Moves (*moves)(const void*), const void* closure) {
  running->moves = moves;
  running->closure = closure;
  running->stack_low = below_caller();
  if (_setjmp(running->context) == 0) _longjmp(explorer, 1);
  return chosen_move;
}

int spawn(void (*body)(void*), void* argument) {
  if (fibers.count == kMaxFibers) fail("too-large");
  const int number = fibers.count++;
  Fiber& fiber = fibers.all[number];
  std::memset(&fiber, 0, sizeof fiber);
  fiber.body = body;
  fiber.argument = argument;
  fiber.stack_low = stack_top(number);
  fiber.moves = [](const void*) { return Moves{.real = 1}; };
  order_spawn(number);
  return number;
}

void join(int thread) {
  pause_until([thread] { return fibers.all[thread].finished; });
  order_join(thread);
}

int choose(int count) {
  return pause([count] { return Moves{.real = (1U << count) - 1}; });
}

void may_idle() { running->may_idle = true; }

bool any_lock_held() {
  for (int number = 0; number < fibers.count; ++number) {
    if (fibers.all[number].held_exclusive != 0) return true;
  }
  return false;
}

}  // namespace native
