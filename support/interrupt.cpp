#include "support/interrupt.hpp"

#include <llvm/Support/Signals.h>
#include <semaphore.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <mutex>
#include <thread>

namespace riffle {
namespace {

using Clock = std::chrono::steady_clock;

// `timeout` and some shells send one interrupt twice: to the process, and to its group.
constexpr auto kEcho = std::chrono::milliseconds(500);

std::atomic<int> received = 0;
std::atomic<Clock::time_point> received_at;
std::atomic<bool> has_arrived = false;
std::atomic<bool> deferred = false;
std::atomic<bool> has_janitor = false;
bool heeds_hangup = true;
sem_t wake_janitor;

struct Chores {
  std::mutex mutex;
  std::list<std::function<void()>> list;
};

/// Never destroyed, since the janitor may run while the process exits.
Chores& chores() {
  static Chores& all = *new Chores;
  return all;
}

[[noreturn]] void die() {
  llvm::sys::RunInterruptHandlers();  // Removes files that are half written.
  std::signal(received, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, received);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  raise(received);
  _exit(128 + received);  // The first process of a container outlives its own signals.
}

[[noreturn]] void tidy_up_and_die() {
  chores().mutex.lock();
  for (const auto& undo : chores().list) undo();
  die();
}

void on_signal(int signal) {
  if (int none = 0; received.compare_exchange_strong(none, signal)) {
    received_at = Clock::now();
    has_arrived = true;
  }
  if (deferred && (!has_arrived || Clock::now() - received_at.load() < kEcho)) return;
  if (!has_janitor) die();
  sem_post(&wake_janitor);
}

void install() {
  struct sigaction action = {};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  if (heeds_hangup) sigaction(SIGHUP, &action, nullptr);
}

// A signal's handler may do next to nothing, so a thread waits to do the work.
void start_janitor() {
  sem_init(&wake_janitor, 0, 0);
  std::thread([] {
    while (sem_wait(&wake_janitor) != 0) {
    }
    tidy_up_and_die();
  }).detach();
  has_janitor = true;
}

}  // namespace

void handle_interrupts() {
  heeds_hangup = std::signal(SIGHUP, SIG_IGN) != SIG_IGN;  // as under nohup
  install();
}

OnInterrupt::OnInterrupt(const std::function<void()>& act, std::function<void()> undo) {
  const std::lock_guard lock(chores().mutex);
  if (!has_janitor) start_janitor();
  act();
  place_ = chores().list.insert(chores().list.begin(), std::move(undo));
}

OnInterrupt::~OnInterrupt() {
  // Ctrl-C also ends the process's children, which must not be reported as their failure.
  if (has_arrived && !deferred) tidy_up_and_die();
  const std::lock_guard lock(chores().mutex);
  chores().list.erase(place_);
}

// LLVM puts in a handler of its own whenever it writes a file. That one passes a signal on, but not its echo.
DeferredInterrupt::DeferredInterrupt() {
  deferred = true;
  install();
}

DeferredInterrupt::~DeferredInterrupt() {
  deferred = false;
  if (has_arrived) tidy_up_and_die();
}

const std::atomic<bool>& DeferredInterrupt::arrived() { return has_arrived; }

}  // namespace riffle
