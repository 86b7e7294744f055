// Jobs in copies of this process. Each starts from all that the process has built up, changes nothing for the others,
// and may crash or be stopped by itself.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>

namespace riffle {

struct Forks {
  std::size_t count = 0;
  unsigned at_once = 1;
  std::chrono::duration<double> time_limit;  // of each
  /// Runs in the copy, which has no other thread. What it prints is lost.
  std::function<std::string(std::size_t job)> work;
  /// Hears of each job as it ends. The result is empty if it crashed or was stopped.
  std::function<void(std::size_t job, const std::optional<std::string>& result, bool timed_out)> on_end;
  /// Called some 10 times a second.
  std::function<void()> tick;

  /// Throws InputError if the system has no more processes to give.
  void run() const;
};

}  // namespace riffle
