#include "native/run/child.hpp"

#include <fcntl.h>
#include <llvm/Support/Errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <fstream>

#include "native/outcome.hpp"

namespace riffle::native {

Child::Child(const std::filesystem::path& executable, const std::vector<std::string>& settings)
    : output_file_(executable.parent_path() / "output") {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends.data()) != 0)
    throw CannotRun("the handlers cannot be started: {}.", llvm::sys::StrError());
  socket_ = ends[0];
  fcntl(socket_, F_SETFD, FD_CLOEXEC);
  std::filesystem::remove(output_file_);
  std::vector<llvm::StringRef> environment(settings.begin(), settings.end());
  for (char** variable = environ; *variable; ++variable) {
    const auto replaces_it = [&](llvm::StringRef one) {
      return one.split('=').first == llvm::StringRef(*variable).split('=').first;
    };
    if (std::ranges::none_of(settings, replaces_it)) environment.emplace_back(*variable);
  }
  std::string error;
  process_ = llvm::sys::ExecuteNoWait(executable.string(), {executable.string(), std::to_string(ends[1])}, environment,
                                      {{""}, {output_file_}, {output_file_}}, 0, &error);
  close(ends[1]);
  id_ = process_.Pid;
  if (process_.Pid != llvm::sys::ProcessInfo::InvalidPid) return;
  close(socket_);
  throw CannotRun("the handlers cannot be started: {}. Point TMPDIR at a folder whose programs may run.", error);
}

Child::~Child() {
  stop();
  close(socket_);
}

std::string Child::stop() {
  const pid_t id = std::exchange(process_.Pid, llvm::sys::ProcessInfo::InvalidPid);
  if (id == llvm::sys::ProcessInfo::InvalidPid) return "has ended";
  // The child leads a process group, so this also ends the processes that it has started.
  kill(-id, SIGKILL);
  kill(id, SIGKILL);
  int status = 0;
  llvm::sys::RetryAfterSignal(-1, waitpid, id, &status, 0);
  if (WIFEXITED(status)) return fmt::format("exits with status {}", WEXITSTATUS(status));
  return WTERMSIG(status) == SIGKILL ? "is killed, or has closed riffle's connection to it"
                                     : fmt::format("crashes ({})", strsignal(WTERMSIG(status)));
}

Event Child::receive() {
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline_ - std::chrono::steady_clock::now()).count();
  pollfd readable{socket_, POLLIN, 0};
  if (left <= 0 || llvm::sys::RetryAfterSignal(-1, poll, &readable, 1, static_cast<int>(left)) == 0) {
    stop();
    throw CannotRun(
        "the code hangs: it was stopped after {} seconds. If it waits for the world outside, name that function in "
        "riffle::ignore or riffle::returns.",
        kTimeLimit.count());
  }
  Event event{};
  if (recv(socket_, &event, sizeof event, 0) != sizeof event)
    throw CannotRun("the process {}. {}", stop(), kWriteADriver);
  return event;
}

Event Child::exchange(const Command& command) {
  send(socket_, &command, sizeof command, MSG_NOSIGNAL);
  return receive();
}

std::string Child::output() const {
  constexpr std::streamoff kMaxBytes = 2000;
  std::ifstream file(output_file_, std::ios::ate);
  file.seekg(std::max<std::streamoff>(0, file.tellg() - kMaxBytes));
  return {std::istreambuf_iterator<char>(file), {}};
}

}  // namespace riffle::native
