// Schedules the child's threads: one at a time, from event to event. It tracks who holds and who waits for what.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>

#include "native/run/choices.hpp"

namespace riffle::native {

struct ChildThread {
  int number = 0;
  ThreadProgress progress;
  std::optional<Event> pending;
  std::int64_t answer = 0;  // to the event that it last reported
  std::uint64_t waits_on = 0;
  int rounds = 0;
  std::size_t round_began = 0;  // at this step of its role
  bool lags = false;            // some of its steps have been passed over
};

/// Members throw CannotRun.
class Scheduler {
 public:
  Scheduler(const Program& program, const Trace& trace, Child& child);

  /// Runs the initializers and constructs the objects.
  void set_up();
  ChildThread& add_thread(ThreadProgress progress);
  std::deque<ChildThread>& threads() { return threads_; }
  Memory& memory() { return memory_; }
  Choices& choices() { return choices_; }
  const Location& place(const Event& event) const;

  /// What the thread does next. It runs up to there, unless it is there already.
  Event next(ChildThread& thread);
  /// Lets that happen, and gives its result.
  std::int64_t perform(ChildThread& thread, std::int64_t answer = kProceed);
  /// Lets it happen as it would with nobody watching. False if the thread must wait, or can go no further.
  bool proceed(ChildThread& thread);
  /// The next notification to wake one thread prefers this one.
  void favour(const ChildThread* thread) { favoured_ = thread; }
  std::vector<const ChildThread*> waiters(std::uint64_t condition) const;
  std::vector<const ChildThread*> holders(std::uint64_t lock) const;
  const std::multimap<std::uint64_t, const ChildThread*>& locks() const { return holders_; }
  /// The functions that have been called and have not run.
  const std::set<std::string>& stand_ins() const { return stand_ins_; }
  /// Throws if the event is one that no run gets past, such as a crash.
  void check_alive(const Event& event) const;
  /// Such as "writes balance at bank.cpp:9:3".
  std::string describe(const Event& event) const;

  /// The constructors' arguments that set-up has made up. A trace does not tell which the model took.
  const std::set<std::string>& made_up() const { return made_up_; }

 private:
  std::set<std::string> made_up_;
  Event resume(ChildThread& thread);
  std::int64_t answer_to_entry(const ChildThread& thread, const Callee& callee);
  void record(ChildThread& thread, const Event& event, std::int64_t result);

  const Program& program_;
  const Trace& trace_;
  Child& child_;
  Memory memory_;
  Choices choices_;
  std::deque<ChildThread> threads_;
  bool setting_up_ = true;
  std::multimap<std::uint64_t, const ChildThread*> holders_;
  const ChildThread* favoured_ = nullptr;
  std::set<std::string> stand_ins_;
};

}  // namespace riffle::native
