// Which native event a step of a trace stands for.
#pragma once

#include "native/run/stage.hpp"

namespace riffle::native {

/// How a step is held against the run.
enum class Cue : std::uint8_t {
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

class Cues {
 public:
  /// Once the sources have changed, their lines say nothing.
  Cues(const Program& program, const Script& script, Stage& stage, bool lines_hold);

  Cue of(const Step& step) const { return cues_[script_.index_of(step)]; }
  bool matches(const Step& step, const Event& event) const;
  /// Those of the event that go by the step's name.
  std::vector<Slot> slots(const Step& step, const Event& event) const;
  /// The thread's first step from that one on that has a cue, or null.
  const Step* upcoming(const std::string& actor, std::size_t from) const;
  /// The declared cells that it may write, as far as they were there from the start.
  std::vector<Slot> cells_written_by(const Event& event) const;
  bool is_counted(const Event& event) const;

 private:
  Cue classify(const Step& step) const;
  bool is_at(const Step& step, const Event& event) const;
  bool is_on(const Step& step, const Event& event) const;
  bool is_access(const Step& step, const Event& event) const;
  bool is_call(const Step& step, const Event& event) const;
  bool is_block(const Step& step, const Event& event) const;
  bool is_failure(const Step& step, const Event& event) const;

  const Program& program_;
  const Script& script_;
  Stage& stage_;
  bool lines_hold_;
  std::vector<Cue> cues_;
};

inline bool says(const Step& step, std::string_view words) { return step.note.find(words) != std::string::npos; }

}  // namespace riffle::native
