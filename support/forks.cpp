#include "support/forks.hpp"

#include <fcntl.h>
#include <llvm/Support/raw_ostream.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <list>
#include <utility>
#include <vector>

#include "support/error.hpp"

namespace riffle {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kMillisecondsBetweenTicks = 100;

class Child {
 public:
  Child(const Forks& forks, std::size_t job) : job_(job) {
    std::array<int, 2> ends{};
    const pid_t parent = getpid();
    if (pipe(ends.data()) != 0 || (process_ = fork()) < 0)
      throw InputError("cannot start a process: {}", std::strerror(errno));
    close(ends[process_ == 0 ? 0 : 1]);
    if (process_ == 0) work(forks, parent, ends[1]);
    pipe_ = ends[0];
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    if (process_ > 0) stop();
    close(pipe_);
  }

  pollfd to_poll() const { return {.fd = pipe_, .events = POLLIN}; }

  /// True once the job is over, and `forks` has heard so.
  bool attend(const Forks& forks, bool readable) {
    std::array<char, 1 << 16> buffer;
    const ssize_t count = readable ? read(pipe_, buffer.data(), buffer.size()) : -1;
    if (count > 0) result_.append(buffer.data(), count);
    const bool timed_out = count < 0 && Clock::now() - start_ > forks.time_limit;
    if (count != 0 && !timed_out) return false;
    const int status = timed_out ? stop() : wait();
    forks.on_end(job_, status == 0 ? std::optional(result_) : std::nullopt, timed_out);
    return true;
  }

 private:
  [[noreturn]] void work(const Forks& forks, pid_t parent, int pipe) const noexcept {
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent) _exit(1);
    // The parent alone acts on an interrupt.
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) std::signal(signal, SIG_IGN);
    const int nowhere = open("/dev/null", O_WRONLY);
    for (const int output : {STDOUT_FILENO, STDERR_FILENO}) dup2(nowhere, output);
    llvm::raw_fd_ostream(pipe, /*shouldClose=*/false) << forks.work(job_);
    _exit(0);
  }

  int wait() {
    int status = -1;
    waitpid(std::exchange(process_, 0), &status, 0);
    return status;
  }

  int stop() {
    kill(process_, SIGKILL);
    return wait();
  }

  std::size_t job_;
  pid_t process_ = 0;
  int pipe_ = -1;
  Clock::time_point start_ = Clock::now();
  std::string result_;
};

}  // namespace

void Forks::run() const {
  std::list<Child> children;
  for (std::size_t next = 0; next < count || !children.empty();) {
    while (next < count && children.size() < at_once) children.emplace_back(*this, next++);
    std::vector<pollfd> pipes;
    for (const Child& child : children) pipes.push_back(child.to_poll());
    poll(pipes.data(), pipes.size(), kMillisecondsBetweenTicks);
    auto child = children.begin();
    for (const pollfd& one : pipes)
      child = child->attend(*this, one.revents != 0) ? children.erase(child) : std::next(child);
    tick();
  }
}

}  // namespace riffle
