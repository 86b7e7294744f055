// Has each step of a trace happen natively, and holds what happens against it.
#pragma once

#include <map>
#include <set>

#include "native/run/trace_follower.hpp"

namespace riffle::native {

/// Members throw Mismatch and CannotRun.
class Comparison {
 public:
  Comparison(const Trace& trace, Scheduler& scheduler, const StepMatcher& matcher, TraceFollower& follower)
      : trace_(trace), scheduler_(scheduler), matcher_(matcher), follower_(follower) {}

  void follow(const Step& step);
  /// For a `blocked` step that has been followed.
  void check_still_blocked(const Step& step);
  /// Whether it has happened, with all the values that it shows.
  bool compared(const Step& step) const { return compared_.contains(&step); }

 private:
  /// The steps from this one on that are all one native access, or one call of a library.
  std::vector<const Step*> together_with(const Step& step) const;
  /// Empty if the text is true of the value.
  std::string difference(const Step& step, const std::string& text, const Slot& slot, std::string_view when);
  void expect_after(const Step& step, const Slot& slot);
  void identify(const Step& step, const Slot& slot);
  ChildThread& expect_thread(const Step& step, const Event& event);

  std::pair<Event, Slot> seek_access(const Step& step, ChildThread& thread);
  void access(const Step& step, ChildThread& thread);
  void call_library(const Step& step, ChildThread& thread);
  void count(const Step& step, ChildThread& thread);
  void lock(const Step& step, ChildThread& thread);
  void wake(const Step& step, ChildThread& thread);
  void notify(const Step& step, ChildThread& thread);
  void spawn(const Step& step, ChildThread& thread);
  void join(const Step& step, ChildThread& thread);
  void spin(const Step& step, ChildThread& thread);
  void block(const Step& step, ChildThread& thread);

  const Trace& trace_;
  Scheduler& scheduler_;
  const StepMatcher& matcher_;
  TraceFollower& follower_;
  std::set<const Step*> compared_;
  std::map<std::string, Slot> cells_;
  std::set<std::pair<std::uint64_t, int>> shared_;  // places that steps have been about
  std::map<std::string, std::int64_t> calls_;
};

}  // namespace riffle::native
