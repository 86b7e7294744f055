// Gives the threads their turns in a trace's order, and compares no values: a sanitizer judges the run.
//
// A trace of the memory check is full of steps that only a library's model takes. So the steps that a thread takes in
// a row at one place of the source count as one *visit* of it. Only locks, waits and threads are followed one by one.
#pragma once

#include <map>
#include <optional>

#include "native/run/step_matcher.hpp"

namespace riffle::native {

/// Where a thread's turn ends inside a visit, which a trace does not say in terms of the real library.
struct Pause {
  std::size_t step = 0;  // the last of the turn
  int events = 0;        // of the visit, that happen before it
};

/// Once the sources have changed, a column is what is left to know a place by.
inline bool is_same_place(const Location& one, const Location& other, bool lines_hold) {
  return lines_hold ? one == other : one.column == other.column;
}

/// Members throw Mismatch and CannotRun.
class ScheduleFollower {
 public:
  ScheduleFollower(const Program& program, const Trace& trace, Scheduler& scheduler, bool lines_hold,
                   std::optional<Pause> pause);

  void follow(const Step& step);
  /// Lets the threads finish their visits, and the last one go on as far as it can.
  void finish();
  /// Whether the last thread has then aborted at the place of the last step.
  bool has_aborted();
  /// The other places at which the turns so far could have ended, the latest turn's first.
  std::vector<Pause> other_pauses() const;

 private:
  struct Visit {
    Location at;
    std::uint64_t frame = 0;
    bool writes = false;
  };

  std::optional<Event::Kind> synchronization_of(const Step& step) const;
  bool is_at(const Location& at, const Event& event) const;
  bool matches(const Step& step, const Event& event) const;
  /// The next step that can be followed, of that step's thread or of any.
  const Step* after(const Step& step, bool same_thread) const;

  void begin(ChildThread& thread, const spec::Handler& handler);
  /// Lets the thread's next event happen, and first what it waits for. False if it can go no further.
  bool advance(ChildThread& thread);
  void run_to_end(ChildThread& thread);
  Event seek(const Step& step, ChildThread& thread);
  void synchronize(const Step& step, ChildThread& thread);
  /// With `whole`, a visit includes the user's functions that it calls and the scopes that end after it.
  bool is_within(const Visit& visit, const Event& event, bool whole) const;
  bool belongs_to_next_turn(const Step& step, const Visit& visit, const Event& event) const;
  void end_turn(const Step& step, ChildThread& thread);

  const Trace& trace_;
  Scheduler& scheduler_;
  StepMatcher matcher_;
  bool lines_hold_;
  std::optional<Pause> pause_;
  std::vector<const Step*> steps_;  // those at a place where the program has a hook
  std::map<int, Visit> visits_;     // the latest, by thread
  std::vector<Pause> pauses_;       // as they have been made
};

}  // namespace riffle::native
