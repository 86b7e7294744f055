#include "support/crash.hpp"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/ErrorHandling.h>
#include <unistd.h>

#include <array>
#include <csetjmp>
#include <csignal>
#include <string_view>
#include <utility>

namespace riffle {
namespace {

constexpr std::size_t kSpareStackBytes = 32 << 10;

int exit_code_of_crash = 0;
thread_local const std::string* note = nullptr;
thread_local sigjmp_buf* recovery = nullptr;
thread_local std::array<char, kSpareStackBytes> spare_stack;

void say(std::string_view text) {
  [[maybe_unused]] const auto written = write(STDERR_FILENO, text.data(), text.size());
}

void recover_if_wanted() {
  if (recovery) siglongjmp(*recovery, 1);
}

void tell_crash(int /*signal*/) {
  recover_if_wanted();
  say("riffle: internal error: ");
  say(note ? std::string_view(*note) : "it crashed");
  say(", and nothing was checked\n");
  _exit(exit_code_of_crash);
}

}  // namespace

void exit_on_crash(int exit_code) {
  exit_code_of_crash = exit_code;
  struct sigaction action = {};
  action.sa_handler = tell_crash;
  action.sa_flags = SA_ONSTACK;
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP}) sigaction(signal, &action, nullptr);
  llvm::install_fatal_error_handler([](void*, const char* reason, bool) {
    recover_if_wanted();
    say(reason);
    say("\n");
    tell_crash(0);
  });
}

// LLVM's CrashRecoveryContext does the same, but its handlers cannot run once the stack is used up.
bool survives_crash(const std::function<void()>& work) {
  sigjmp_buf here;
  const auto restore = llvm::make_scope_exit([outer = std::exchange(recovery, &here)] { recovery = outer; });
  if (sigsetjmp(here, /*savemask=*/1) != 0) return false;
  work();
  return true;
}

CrashNote::CrashNote(std::string words) : words_(std::move(words)), outer_(std::exchange(note, &words_)) {
  const stack_t stack{.ss_sp = spare_stack.data(), .ss_size = spare_stack.size()};
  sigaltstack(&stack, nullptr);
}

CrashNote::~CrashNote() { note = outer_; }

}  // namespace riffle
