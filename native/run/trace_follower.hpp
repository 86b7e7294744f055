// Follows the trace: runs each thread up to its next step, through the events that the trace leaves out.
#pragma once

#include "native/run/step_matcher.hpp"

namespace riffle::native {

/// Members throw Mismatch and CannotRun.
class TraceFollower {
 public:
  TraceFollower(const Trace& trace, Scheduler& scheduler, const StepMatcher& matcher)
      : trace_(trace), scheduler_(scheduler), matcher_(matcher) {}

  /// Runs the step's thread until the event that the step stands for, which is then pending.
  Event seek(const Step& step);
  /// Lets an event happen that is no step.
  void pass(ChildThread& thread);
  /// Runs the thread as far as it goes without doing what a trace would show. False if it could not move.
  bool run_to_next_step(ChildThread& thread);
  /// Runs the library call that is pending to its end. False if a step of the thread comes first.
  bool complete_call(ChildThread& thread);

 private:
  void begin(ChildThread& thread, const spec::Handler& handler);
  void finish_all_of(const spec::Handler& handler);
  bool is_awaited(const ChildThread& thread, const Event& event) const;
  bool would_show(const Event& event) const;
  /// Runs the threads that have been left behind, in case this one waits for one of them.
  bool catch_up(ChildThread& thread);

  const Trace& trace_;
  Scheduler& scheduler_;
  const StepMatcher& matcher_;
};

}  // namespace riffle::native
