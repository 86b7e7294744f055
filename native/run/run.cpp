#include "native/run/run.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "native/run/comparison.hpp"
#include "verdicts/story.hpp"

namespace riffle::native {
namespace {

/// "step 4", or "steps 1-3, 7".
std::string numbered(const std::vector<std::size_t>& indices) {
  std::vector<std::string> runs;
  for (std::size_t first = 0, last = 0; first < indices.size(); first = ++last) {
    while (last + 1 < indices.size() && indices[last + 1] == indices[last] + 1) ++last;
    runs.push_back(first == last ? std::to_string(indices[first] + 1)
                                 : fmt::format("{}-{}", indices[first] + 1, indices[last] + 1));
  }
  return fmt::format("step{} {}", indices.size() == 1 ? "" : "s", fmt::join(runs, ", "));
}

class Run {
 public:
  Run(const Program& program, const Trace& trace, bool lines_hold)
      : program_(program),
        trace_(trace),
        unchanged_(lines_hold),
        child_(program.executable),
        scheduler_(program, trace, child_),
        matcher_(program, trace, scheduler_, lines_hold),
        follower_(trace, scheduler_, matcher_),
        comparison_(trace, scheduler_, matcher_, follower_) {}

  Outcome outcome() {
    try {
      follow_all();
      return confirmation();
    } catch (const Mismatch& mismatch) {
      if (mismatch.step()) current_ = &trace_.steps()[*mismatch.step()];
      // Of changed code, a mismatch only says that this trace no longer happens.
      const std::string excuse = unchanged_ ? doubt() : "";
      return excuse.empty() ? Outcome{Outcome::Kind::Mismatch, where() + mismatch.what()}
                            : Outcome{Outcome::Kind::CannotRun, fmt::format("{}{} That proves nothing, since {}",
                                                                            where(), mismatch.what(), excuse)};
    } catch (const CannotRun& obstacle) {
      return {Outcome::Kind::CannotRun, where() + obstacle.what(), {}, child_.output()};
    }
  }

 private:
  std::string where() const { return current_ ? fmt::format("at {}, ", trace_.describe(*current_)) : ""; }

  void follow_all() {
    for (const Step& step : trace_.steps()) {
      if (step.declared && matcher_.of(step) == Counterpart::None)
        throw CannotRun(
            "riffle cannot observe {} natively. Assert on it in a driver in the spec file, and check again.",
            step.cell);
    }
    scheduler_.start();
    for (const Step& step : trace_.steps()) comparison_.follow(*(current_ = &step));
    current_ = nullptr;
    if (ends_at_rest()) come_to_rest();
    for (const Step& step : trace_.steps()) {
      if (matcher_.of(step) == Counterpart::Blocked) comparison_.check_still_blocked(*(current_ = &step));
    }
    current_ = nullptr;
  }

  bool ends_at_rest() const {
    if (trace_.steps().back().primitive == Primitive::Exit) return false;
    return trace_.card().name == "deadlock-free" ||
           std::ranges::any_of(trace_.spec().properties, [&](const spec::Property& one) {
             return one.kind == spec::Property::Kind::AtEnd &&
                    (trace_.card().name == one.name || trace_.card().name == "stale-read:" + one.name);
           });
  }

  // Such a trace also says that the threads do nothing more, such as unlock, notify or write.
  void come_to_rest() {
    for (std::size_t index = 0; index < scheduler_.threads().size(); ++index) {
      ChildThread& thread = scheduler_.threads()[index];
      const auto blocks_it = [&](const Step& step) {
        return step.primitive == Primitive::Blocked && trace_.thread_name(step) == thread.progress.name;
      };
      if (thread.progress.name.empty() || std::ranges::any_of(trace_.steps(), blocks_it)) continue;
      follower_.run_to_next_step(thread);
      const Event last = scheduler_.next(thread);
      scheduler_.check_alive(last);
      if (last.kind == Event::Kind::End || last.kind == Event::Kind::Wake || last.kind == Event::Kind::Join) continue;
      // Threads that wait for each other do so whatever the rest go on to do.
      if (trace_.card().name != "deadlock-free" &&
          (matcher_.is_counted(last) || !matcher_.cells_written_by(last).empty() || last.kind == Event::Kind::Lock)) {
        const std::string more = fmt::format("every step happens, but then {} {}, where the trace has it end.",
                                             thread.progress.name, scheduler_.describe(last));
        if (!unchanged_) throw Mismatch("{}", more);
        throw CannotRun(
            "{} A trace leaves out the choices after a thread's last step: settle them with .args or riffle::returns.",
            more);
      }
    }
  }

  /// A reason for a mismatch that lies in the replay and not in the trace; empty if there is none.
  std::string doubt() {
    if (!scheduler_.starts_as_traced())
      return fmt::format("riffle could not give a cell its starting value. {}", kWriteADriver);
    if (current_ && current_->task.empty() && Trace::is_set_up(trace_.handler(*current_)))
      return fmt::format("riffle may have constructed other objects, or in another order. {}", kWriteADriver);
    for (const Step& step : trace_.steps()) {
      const std::string which = fmt::format("step {}", trace_.index_of(step) + 1);
      // A value may be used long before the branch that shows it.
      if (step.primitive == Primitive::Choose && !scheduler_.choices().imposed(step) &&
          (!current_ || &step < current_ || trace_.thread_name(step) == trace_.thread_name(*current_)))
        return fmt::format(
            "riffle could not impose the choice of {} ({}) that {} made. Settle it with .args or riffle::returns, or "
            "in a driver in "
            "the spec file.",
            step.cell, step.after, which);
      if (current_ && &step > current_) continue;
      const spec::Handler& handler = trace_.handler(step);
      if (step.primitive == Primitive::Choose && (handler.repeats || trace_.spec().pool_repeats))
        return fmt::format("the trace does not say which round of {} the choice of {} belongs to. {}", handler.name(),
                           which, kWriteADriver);
      if (step.primitive == Primitive::Choose || step.primitive == Primitive::Enter ||
          step.primitive == Primitive::Fence)
        continue;
      if (&step != current_ && !comparison_.compared(step))
        return fmt::format("riffle could not follow {} natively, so the order may have been another.", which);
      if (&step == current_ && rests_on_library(step)) return "the library may do this in other steps than its model.";
    }
    for (const auto& [name, count] : trace_.objects()) {
      if (scheduler_.memory().object(name, 0) == 0)
        return fmt::format("the trace starts with a {}, and riffle has made none. {}", name, kWriteADriver);
    }
    if (scheduler_.made_up().empty()) return {};
    return fmt::format("riffle made up {} for a constructor. {}", fmt::join(scheduler_.made_up(), " and "),
                       kWriteADriver);
  }

  bool rests_on_library(const Step& step) const {
    const bool undefined = step.primitive == Primitive::Fail && !step.note.starts_with("assert");
    const bool waits_in_library = (step.primitive == Primitive::Wait || step.primitive == Primitive::Wake ||
                                   step.primitive == Primitive::Notify) &&
                                  !program_.kinds_of(step.cell).contains(Member::Kind::Condition);
    return matcher_.of(step) == Counterpart::Library || undefined || waits_in_library || says(step, "never released");
  }

  Outcome confirmation() {
    std::size_t compared = 0;
    std::vector<std::size_t> imposed;
    std::map<std::string, std::vector<std::size_t>> left_out;  // by subject
    for (const Step& step : trace_.steps()) {
      if (comparison_.compared(step)) {
        ++compared;
      } else if (step.primitive == Primitive::Choose && scheduler_.choices().imposed(step)) {
        imposed.push_back(trace_.index_of(step));
      } else if (step.declared) {
        throw CannotRun("the trace has no value to compare at {}. Settle it with .args or riffle::returns.",
                        trace_.describe(step));
      } else {
        const std::string subject = step.primitive == Primitive::Choose ? "the choice of " + step.cell : step.cell;
        left_out[subject.empty() ? std::string(verdicts::word(step.primitive)) : subject].push_back(
            trace_.index_of(step));
      }
    }
    if (compared == 0) throw CannotRun("the trace has no step that riffle can observe natively.");
    Outcome outcome{Outcome::Kind::Confirmed,
                    fmt::format("{} of its {} happened natively, in the trace's order and with its values.",
                                compared == trace_.steps().size() ? "all" : std::to_string(compared),
                                verdicts::counted(trace_.steps().size(), "step"))};
    if (!imposed.empty()) outcome.notes.push_back(fmt::format("Chosen as in the trace: {}.", numbered(imposed)));
    for (const auto& [subject, indices] : left_out)
      outcome.notes.push_back(fmt::format("Not compared: {} ({}).", numbered(indices), subject));
    if (std::ranges::any_of(trace_.steps(),
                            [](const Step& step) { return step.in_cycle || says(step, "loops for ever"); }))
      outcome.notes.emplace_back("Not compared: that it goes on like this for ever.");
    if (!scheduler_.stand_ins().empty())
      outcome.notes.push_back(fmt::format("Stood in for, and not run: {}.", fmt::join(scheduler_.stand_ins(), ", ")));
    return outcome;
  }

  const Program& program_;
  const Trace& trace_;
  bool unchanged_;
  Child child_;
  Scheduler scheduler_;
  StepMatcher matcher_;
  TraceFollower follower_;
  Comparison comparison_;
  const Step* current_ = nullptr;
};

}  // namespace

Outcome run(const Program& program, const Trace& trace, bool lines_hold) {
  return Run(program, trace, lines_hold).outcome();
}

}  // namespace riffle::native
