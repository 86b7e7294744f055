// explore LIBRARY MAX_STATES SCENARIO...: prints each scenario's reports, as lines that begin with its name.
#include <dlfcn.h>
#include <sys/single_threaded.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <iostream>

#include "explorer.hpp"
#include "fiber.hpp"
#include "memory.hpp"
#include "observers.hpp"
#include "sharing.hpp"

namespace {

// For a loop that takes no step, which the limit on states cannot stop.
constexpr unsigned kSecondsPerScenario = 60;

[[noreturn]] void run_scenario(const char* name, void (*set_up)(), std::size_t max_states) {
  alarm(kSecondsPerScenario);
  native::reset_sharing();
  set_up();
  native::end_set_up();
  const std::size_t states = native::explore(max_states);
  for (const std::string& line : native::reports()) std::printf("%s %s\n", name, line.c_str());
  std::printf("%s states %zu\n", name, states);
  _exit(0);
}

}  // namespace

int main(int argc, char** argv) {
  // Unbuffered, since forks would repeat a buffer, and one allocated during set-up would be part of the state.
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  for (std::ostream* stream : {&std::cout, &std::cerr, &std::clog}) stream->rdbuf(nullptr);
  std::set_terminate(std::abort);
  // Or shared_ptr would count without atomics.
  __libc_single_threaded = 0;

  void* library = argc > 3 ? native::load_library(argv[1]) : nullptr;
  if (library == nullptr) {
    std::fprintf(stderr, "%s\n", argc > 3 ? dlerror() : "usage: explore LIBRARY MAX_STATES SCENARIO...");
    return 2;
  }
  for (int index = 3; index < argc; ++index) {
    const auto set_up = reinterpret_cast<void (*)()>(dlsym(library, argv[index]));
    if (set_up == nullptr) {
      std::fprintf(stderr, "%s\n", dlerror());
      return 2;
    }
    if (fork() == 0) run_scenario(argv[index], set_up, std::strtoul(argv[2], nullptr, 10));
    int status = 0;
    wait(&status);
    if (WIFSIGNALED(status)) std::printf("%s %s\n", argv[index], WTERMSIG(status) == SIGALRM ? "too-large" : "crash");
  }
}
