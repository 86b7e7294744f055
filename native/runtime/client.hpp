// The child's side of the protocol. The runtime is compiled with the user's code at each run, so it keeps to the
// headers of C, which are quick to parse.
#pragma once

#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>

#include "protocol.hpp"
#include "sanitizers.hpp"

/// The function that the user's code would call, where the runtime defines one of that name: a sanitizer's, or else
/// the C library's.
#define RIFFLE_REAL(name) \
  reinterpret_cast<decltype(&name)>(riffle::native::next_definition<&name, true>(#name, "__interceptor_" #name))
/// The C library's own. Threads take turns by these, or ThreadSanitizer would take every turn for synchronization.
#define RIFFLE_UNSEEN(name) reinterpret_cast<decltype(&name)>(riffle::native::next_definition<&name, false>(#name))

namespace riffle::native {

using Kind = Event::Kind;

template <auto Function, bool Intercepted>
void* next_definition(const char* name, const char* interceptor = nullptr) {
  static void* found;
  if (!found && Intercepted && is_sanitized()) found = dlsym(RTLD_DEFAULT, interceptor);
  return found ? found : found = dlsym(RTLD_NEXT, name);
}

struct Thread;

struct Predecessor {
  Thread* thread;
  Predecessor* next;
};

struct Thread {
  int number;
  int site;
  sem_t turn;
  int64_t answer;
  pthread_t handle;
  void* (*body)(void*);
  void* argument;
  Thread* earlier;
  Predecessor* starts_after;
};

/// Null where riffle does not schedule the thread, which then behaves as it would anywhere.
inline thread_local Thread* self;
inline Thread* newest_thread;

/// Returns when riffle resumes this thread.
int64_t report(Kind kind, const void* address = nullptr, int64_t value = 0, int64_t size = 0);
inline void done(int64_t result = 0) { report(Kind::Done, nullptr, result); }

/// The thread waits for its first turn. Null if it cannot be made.
Thread* start_thread(const pthread_attr_t* attributes, void* (*body)(void*), void* argument);
/// Returns when the thread is joined.
void end_thread();
bool is_watched(const void* address, int64_t size);

}  // namespace riffle::native
