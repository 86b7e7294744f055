// Which native event a step of a trace stands for.
#pragma once

#include "native/run/scheduler.hpp"

namespace riffle::native {

/// The kind of native event that a step is compared with.
enum class Counterpart : std::uint8_t {
  None,     // the step has no native counterpart that riffle can tell
  Access,   // of a scalar
  Library,  // a call of a container's or a callable's member
  Call,
  Lock,
  Unlock,
  Wait,
  Wake,
  Notify,
  Spawn,
  Join,
  Detach,
  Blocked,
  Fail,
  Exit,
};

class StepMatcher {
 public:
  /// `lines_hold` is false if the sources have changed since the trace was made; lines are then not compared.
  StepMatcher(const Program& program, const Trace& trace, Scheduler& scheduler, bool lines_hold);

  Counterpart of(const Step& step) const { return counterparts_[trace_.index_of(step)]; }
  bool matches(const Step& step, const Event& event) const;
  /// Those of the event that go by the step's name.
  std::vector<Slot> slots(const Step& step, const Event& event) const;
  /// The thread's first step from that one on that has a native counterpart, or null.
  const Step* upcoming(const std::string& thread, std::size_t from) const;
  /// The declared cells that it may write, as far as they were there from the start.
  std::vector<Slot> cells_written_by(const Event& event) const;
  bool is_counted(const Event& event) const;

 private:
  Counterpart classify(const Step& step) const;
  bool is_at(const Step& step, const Event& event) const;
  bool is_on(const Step& step, const Event& event) const;
  bool is_access(const Step& step, const Event& event) const;
  bool is_call(const Step& step, const Event& event) const;
  bool is_block(const Step& step, const Event& event) const;
  bool is_failure(const Step& step, const Event& event) const;

  const Program& program_;
  const Trace& trace_;
  Scheduler& scheduler_;
  bool lines_hold_;
  std::vector<Counterpart> counterparts_;
};

}  // namespace riffle::native
