#include "site/playground/server/turns.hpp"

#include <sys/wait.h>

#include <cerrno>
#include <csignal>

namespace riffle::site {

Turns::Turn::Turn(Turns& turns, std::uint64_t number) : turns_(turns), number_(number) {
  std::unique_lock lock(turns.mutex_);
  turns.numbers_.insert(number);
  if (Turn* running = turns.running_; running && running->number_ < number) {
    running->cancelled_ = true;
    if (running->process_ != 0) kill(running->process_, SIGKILL);
  }
  turns.changed_.notify_all();
  turns.changed_.wait(lock, [&] { return has_later() || !turns.running_; });
  cancelled_ = has_later();
  if (!cancelled_) turns.running_ = this;
}

Turns::Turn::~Turn() {
  const std::lock_guard lock(turns_.mutex_);
  turns_.numbers_.erase(turns_.numbers_.find(number_));
  if (turns_.running_ == this) turns_.running_ = nullptr;
  turns_.changed_.notify_all();
}

bool Turns::Turn::cancelled() const {
  const std::lock_guard lock(turns_.mutex_);
  return cancelled_;
}

// Until a process is reaped, its id cannot become another's.
void Turns::Turn::await(pid_t process) {
  std::unique_lock lock(turns_.mutex_);
  process_ = process;
  if (cancelled_) kill(process, SIGKILL);
  lock.unlock();
  siginfo_t ending{};
  while (waitid(P_PID, process, &ending, WEXITED | WNOWAIT) != 0 && errno == EINTR) {
  }
  lock.lock();
  process_ = 0;
}

}  // namespace riffle::site
