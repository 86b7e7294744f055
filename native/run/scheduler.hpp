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

  /// Runs the initializers and constructs the objects. If the trace has steps of set-up, that is left to the first
  /// thread, which then goes by its name.
  void start();
  /// Runs what is left of set-up.
  void finish_set_up();
  bool is_setting_up(const ChildThread& thread) const { return setting_up_ && thread.number == 0; }
  /// False if a cell has not been given its starting value.
  bool starts_as_traced() const { return starts_as_traced_; }
  /// Starts a handler on a thread that waits for one. Those that it comes after must have ended.
  void begin(ChildThread& thread, const spec::Handler& handler);
  /// Null if it has no thread yet.
  ChildThread* find(const std::string& name);
  /// Adds one for a handler's first step. Throws Mismatch for a task that has not been started.
  ChildThread& thread_of(const Step& step);
  ChildThread& thread_of(const spec::Handler& handler, int instance);
  /// Names the newest thread, which that step has started.
  void name_spawned(const Step& step);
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
  void end_set_up();
  std::int64_t answer_to_entry(const ChildThread& thread, const Callee& callee);
  void record(ChildThread& thread, const Event& event, std::int64_t result);

  const Program& program_;
  const Trace& trace_;
  Child& child_;
  Memory memory_;
  Choices choices_;
  std::deque<ChildThread> threads_;
  bool setting_up_ = true;
  bool starts_as_traced_;
  decltype(Program::setup)::const_iterator next_to_construct_;
  std::multimap<std::uint64_t, const ChildThread*> holders_;
  const ChildThread* favoured_ = nullptr;
  std::set<std::string> stand_ins_;
};

}  // namespace riffle::native
