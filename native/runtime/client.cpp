#include "client.hpp"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <exception>

extern "C" int64_t (*const __riffle_routines[])(void*);

namespace riffle::native {
namespace {

constexpr rlim_t kMaxMemory = rlim_t{4} << 30;

struct Range {
  uint64_t begin;
  uint64_t end;
};

int channel;
Range* watched;
size_t watched_count;

template <class Transfer, class Message>
void transfer(Transfer direction, Message& message) {
  ssize_t moved = 0;
  while ((moved = direction(channel, &message, sizeof message)) < 0 && errno == EINTR) continue;
  if (moved != sizeof message) _exit(EXIT_FAILURE);
}

void await_turn(Thread* thread) {
  while (RIFFLE_UNSEEN(sem_wait)(&thread->turn) != 0) continue;
}

Thread* add_thread() {
  auto* thread = static_cast<Thread*>(calloc(1, sizeof(Thread)));
  thread->number = newest_thread ? newest_thread->number + 1 : 0;
  thread->earlier = newest_thread;
  sem_init(&thread->turn, 0, 0);
  return newest_thread = thread;
}

Thread* thread_numbered(int64_t number) {
  Thread* thread = newest_thread;
  while (thread->number != number) thread = thread->earlier;
  return thread;
}

// Of the order in which handlers run, ThreadSanitizer learns only what the spec promises.
void* run_routines(void* /*unused*/) {
  if (under_tsan()) __tsan_release(self);
  for (;; report(Kind::End)) {
    const int64_t routine = report(Kind::Begin);
    for (const Predecessor* one = self->starts_after; one && under_tsan(); one = one->next) __tsan_acquire(one->thread);
    try {
      __riffle_routines[routine](nullptr);
    } catch (...) {
      report(Kind::Threw);
    }
    if (under_tsan()) __tsan_release(self);
  }
}

int64_t serve(const Command& command) {
  const Unobserved unobserved;
  void* address = reinterpret_cast<void*>(command.address);
  int64_t result = 0;
  switch (command.kind) {
    case Command::Kind::Peek: memcpy(&result, address, command.index); break;
    case Command::Kind::Poke: memcpy(address, &command.value, command.index); break;
    case Command::Kind::Watch:
      watched = static_cast<Range*>(realloc(watched, (watched_count + 1) * sizeof(Range)));
      watched[watched_count++] = {command.address, command.address + command.value};
      break;
    case Command::Kind::Call: return __riffle_routines[command.index](address);
    case Command::Kind::AddThread: return start_thread(nullptr, run_routines, nullptr) ? 1 : 0;
    case Command::Kind::StartAfter: {
      Predecessor*& first = thread_numbered(command.index)->starts_after;
      auto* added = static_cast<Predecessor*>(malloc(sizeof(Predecessor)));
      *added = {thread_numbered(command.value), first};
      first = added;
      break;
    }
    case Command::Kind::Resume: break;
  }
  return result;
}

// Ahead of the user's initializers. The C library passes constructors the arguments of main.
__attribute__((constructor(101))) void connect(int /*count*/, char** arguments) {
  channel = atoi(arguments[1]);
  fcntl(channel, F_SETFD, FD_CLOEXEC);
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit memory{kMaxMemory, kMaxMemory};
  // A sanitizer maps terabytes, and has a limit of its own.
  if (!is_sanitized()) setrlimit(RLIMIT_DATA, &memory);
  const int fatal[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};
  for (const int number : fatal) {
    if (is_sanitized() && (number == SIGSEGV || number == SIGBUS)) continue;
    signal(number, [](int caught) {
      if (self) report(Kind::Signal, nullptr, caught);
      signal(caught, SIG_DFL);
    });
  }
  std::set_terminate([] {
    if (self) report(Kind::Terminate);
    abort();
  });
  pthread_atfork(nullptr, nullptr, [] { self = nullptr; });
  self = add_thread();
}

}  // namespace

int64_t report(Kind kind, const void* address, int64_t value, int64_t size) {
  Thread* const reporter = self;
  const int error = errno;
  self = nullptr;
  Event event{kind, reporter->site, reinterpret_cast<uint64_t>(address), value, size};
  transfer(RIFFLE_UNSEEN(write), event);
  Command command;
  for (transfer(RIFFLE_UNSEEN(read), command); command.kind != Command::Kind::Resume;
       transfer(RIFFLE_UNSEEN(read), command)) {
    Event reply{Kind::Done, 0, 0, serve(command), 0};
    transfer(RIFFLE_UNSEEN(write), reply);
  }
  Thread* next = thread_numbered(command.index);
  next->answer = command.value;
  RIFFLE_UNSEEN(sem_post)(&next->turn);
  await_turn(reporter);
  self = reporter;
  errno = error;
  return reporter->answer;
}

Thread* start_thread(const pthread_attr_t* attributes, void* (*body)(void*), void* argument) {
  Thread* thread = add_thread();
  thread->body = body;
  thread->argument = argument;
  thread->site = self ? self->site : 0;
  const auto run = [](void* own) {
    await_turn(static_cast<Thread*>(own));
    self = static_cast<Thread*>(own);
    void* result = self->body(self->argument);
    end_thread();
    return result;
  };
  if (RIFFLE_REAL(pthread_create)(&thread->handle, attributes, run, thread) == 0) return thread;
  newest_thread = thread->earlier;
  return nullptr;
}

void end_thread() {
  report(Kind::End);
  self = nullptr;
}

bool is_watched(const void* address, int64_t size) {
  const auto begin = reinterpret_cast<uint64_t>(address);
  for (size_t index = 0; index < watched_count; ++index) {
    if (begin < watched[index].end && begin + size > watched[index].begin) return true;
  }
  return false;
}

}  // namespace riffle::native

int main() { riffle::native::run_routines(nullptr); }
