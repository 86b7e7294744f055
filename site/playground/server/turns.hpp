#pragma once

#include <sys/types.h>

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <set>

namespace riffle::site {

/// Lets checks run one at a time, and cancels each for which a later one is waiting. The page numbers them, since
/// requests may arrive out of order. Those of one number take turns.
class Turns {
 public:
  class Turn {
   public:
    /// Waits until no other check runs, or this one is cancelled.
    Turn(Turns& turns, std::uint64_t number);
    ~Turn();
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;

    bool cancelled() const;
    /// Waits for the check's process to end, and leaves it to be reaped. A later check kills it.
    void await(pid_t process);

   private:
    bool has_later() const { return *turns_.numbers_.rbegin() > number_; }

    Turns& turns_;
    std::uint64_t number_;
    pid_t process_ = 0;
    bool cancelled_ = false;
  };

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::multiset<std::uint64_t> numbers_;  // of the checks that wait or run
  Turn* running_ = nullptr;
};

}  // namespace riffle::site
