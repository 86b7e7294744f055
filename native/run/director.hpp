// Brings each thread to its next step, through whatever the trace leaves out.
#pragma once

#include "native/run/cues.hpp"

namespace riffle::native {

/// Members throw Mismatch and CannotRun.
class Director {
 public:
  Director(const Program& program, const Script& script, Stage& stage, const Cues& cues)
      : program_(program), script_(script), stage_(stage), cues_(cues) {}

  /// Null if it has no thread yet.
  Actor* find(const std::string& name);
  Actor& actor_of(const Step& step);
  /// Runs the step's thread until the event that the step stands for, which is then pending.
  Event seek(const Step& step);
  /// Lets an event happen that is no step.
  void pass(Actor& actor);
  /// Runs the thread as far as it goes without doing what a trace would show. False if it could not move.
  bool coast(Actor& actor);
  /// Runs the library call that is pending to its end. False if a step of the thread comes first.
  bool complete_call(Actor& actor);

 private:
  void begin(Actor& actor, const spec::Handler& handler);
  void finish_all_of(const spec::Handler& handler);
  bool is_awaited(const Actor& actor, const Event& event) const;
  bool would_show(const Event& event) const;
  /// Runs the threads that have been left behind, in case the actor waits for one of them.
  bool catch_up(Actor& actor);

  const Program& program_;
  const Script& script_;
  Stage& stage_;
  const Cues& cues_;
};

}  // namespace riffle::native
