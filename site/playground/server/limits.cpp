#include "site/playground/server/limits.hpp"

#include <llvm/Support/ErrorHandling.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <new>
#include <system_error>

namespace riffle::site {
namespace {

constexpr rlim_t kMaxFileBytes = 256 << 20;

void lower(int resource, rlim_t most) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit.rlim_cur = limit.rlim_max = std::min(limit.rlim_cur, most);
  if (setrlimit(resource, &limit) != 0) throw std::system_error(errno, std::generic_category(), "setrlimit");
}

}  // namespace

void limit_this_process() {
  lower(RLIMIT_DATA, kCheckBytes);
  lower(RLIMIT_FSIZE, kMaxFileBytes);
  lower(RLIMIT_CORE, 0);
  std::set_new_handler([] { _exit(kOutOfMemory); });
  llvm::install_bad_alloc_error_handler([](void*, const char*, bool) { _exit(kOutOfMemory); });

  // The server blocks some signals, and a child inherits that.
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  std::signal(SIGALRM, [](int) { _exit(kOutOfTime); });
  alarm(kCheckSeconds);
}

}  // namespace riffle::site
