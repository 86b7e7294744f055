// Threads that the program starts itself, and the ways in which it can stop a run.
#include <pthread.h>

#include <cassert>
#include <cstdlib>
#include <functional>

#include "fiber.hpp"
#include "harness.hpp"

namespace {

// A step of its own, so that other threads can still see what this one did just before.
[[noreturn]] void fail_assertion() {
  native::yield();
  native::fail("assertion");
}

}  // namespace

namespace std {

// An empty container was read or popped, under _GLIBCXX_ASSERTIONS.
void __glibcxx_assert_fail(const char*, int, const char*, const char*) noexcept { fail_assertion(); }

void __throw_bad_function_call() { fail_assertion(); }

}  // namespace std

extern "C" {

void __assert_fail(const char*, const char*, unsigned, const char*) noexcept { fail_assertion(); }

void abort() noexcept { fail_assertion(); }

// A pthread_t of 0 means no thread to std::thread.
int pthread_create(pthread_t* thread, const pthread_attr_t*, void* (*body)(void*), void* argument) noexcept {
  *thread = native::spawn([body, argument] { body(argument); }) + 1;
  return 0;
}

int pthread_join(pthread_t thread, void** result) {
  if (result != nullptr) native::fail("unsupported");
  native::join(static_cast<int>(thread) - 1);
  return 0;
}

pthread_t pthread_self() noexcept {
  return 1 + (native::running != nullptr ? native::number_of(*native::running) : native::kMaxFibers);
}

int pthread_detach(pthread_t) noexcept { return 0; }
int sched_yield() noexcept { return 0; }
int nanosleep(const timespec*, timespec*) { return 0; }
}
