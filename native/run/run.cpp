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
  Run(const Program& program, const Script& script, bool lines_hold)
      : program_(program),
        script_(script),
        unchanged_(lines_hold),
        child_(program.executable),
        stage_(program, script, child_),
        cues_(program, script, stage_, lines_hold),
        director_(program, script, stage_, cues_),
        comparison_(script, stage_, cues_, director_) {}

  Outcome outcome() {
    try {
      follow_all();
      return confirmation();
    } catch (const Mismatch& mismatch) {
      if (mismatch.step()) current_ = &script_.steps()[*mismatch.step()];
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
  std::string where() const { return current_ ? fmt::format("at {}, ", script_.describe(*current_)) : ""; }

  void follow_all() {
    for (const Step& step : script_.steps()) {
      if (step.declared && cues_.of(step) == Cue::None)
        throw CannotRun(
            "riffle cannot observe {} natively. Assert on it in a driver in the spec file, and check again.",
            step.cell);
    }
    stage_.set_up();
    starts_as_traced_ = stage_.choices().set_start(program_, stage_.memory());
    for (const Step& step : script_.steps()) comparison_.follow(*(current_ = &step));
    current_ = nullptr;
    if (ends_at_rest()) come_to_rest();
    for (const Step& step : script_.steps()) {
      if (cues_.of(step) == Cue::Blocked) comparison_.check_still_blocked(*(current_ = &step));
    }
    current_ = nullptr;
  }

  bool ends_at_rest() const {
    if (script_.steps().back().primitive == Primitive::Exit) return false;
    return script_.card().name == "deadlock-free" ||
           std::ranges::any_of(script_.spec().properties, [&](const spec::Property& one) {
             return one.kind == spec::Property::Kind::AtEnd &&
                    (script_.card().name == one.name || script_.card().name == "stale-read:" + one.name);
           });
  }

  // Such a trace also says that the threads do nothing more, such as unlock, notify or write.
  void come_to_rest() {
    for (std::size_t index = 0; index < stage_.actors().size(); ++index) {
      Actor& actor = stage_.actors()[index];
      const auto blocks_it = [&](const Step& step) {
        return step.primitive == Primitive::Blocked && script_.actor(step) == actor.role.name;
      };
      if (actor.role.name.empty() || std::ranges::any_of(script_.steps(), blocks_it)) continue;
      director_.coast(actor);
      const Event last = stage_.next(actor);
      stage_.check_alive(last);
      if (last.kind == Event::Kind::End || last.kind == Event::Kind::Wake || last.kind == Event::Kind::Join) continue;
      // Threads that wait for each other do so whatever the rest go on to do.
      if (script_.card().name != "deadlock-free" &&
          (cues_.is_counted(last) || !cues_.cells_written_by(last).empty() || last.kind == Event::Kind::Lock)) {
        const std::string more = fmt::format("every step happens, but then {} {}, where the trace has it end.",
                                             actor.role.name, stage_.describe(last));
        if (!unchanged_) throw Mismatch("{}", more);
        throw CannotRun(
            "{} A trace leaves out the choices after a thread's last step: settle them with .args or riffle::returns.",
            more);
      }
    }
  }

  /// Why the run may have left the trace through no fault of the trace's, or nothing.
  std::string doubt() {
    if (!starts_as_traced_) return fmt::format("riffle could not give a cell its starting value. {}", kWriteADriver);
    for (const Step& step : script_.steps()) {
      const std::string which = fmt::format("step {}", script_.index_of(step) + 1);
      // A value may be used long before the branch that shows it.
      if (step.primitive == Primitive::Choose && !stage_.choices().imposed(step) &&
          (!current_ || &step < current_ || script_.actor(step) == script_.actor(*current_)))
        return fmt::format(
            "riffle could not impose the choice of {} ({}) that {} made. Settle it with .args or riffle::returns, or "
            "in a driver in "
            "the spec file.",
            step.cell, step.after, which);
      if (current_ && &step > current_) continue;
      const spec::Handler& handler = script_.handler(step);
      if (step.primitive == Primitive::Choose && (handler.repeats || script_.spec().pool_repeats))
        return fmt::format("the trace does not say which round of {} the choice of {} belongs to. {}", handler.name(),
                           which, kWriteADriver);
      if (step.primitive == Primitive::Choose || step.primitive == Primitive::Enter ||
          step.primitive == Primitive::Fence)
        continue;
      if (&step != current_ && !comparison_.compared(step))
        return fmt::format("riffle could not follow {} natively, so the order may have been another.", which);
      if (&step == current_ && rests_on_library(step)) return "the library may do this in other steps than its model.";
    }
    for (const auto& [name, count] : script_.objects()) {
      if (stage_.memory().object(name, 0) == 0)
        return fmt::format("the trace starts with a {}, and riffle has made none. {}", name, kWriteADriver);
    }
    if (stage_.made_up().empty()) return {};
    return fmt::format("riffle made up {} for a constructor. {}", fmt::join(stage_.made_up(), " and "), kWriteADriver);
  }

  bool rests_on_library(const Step& step) const {
    const bool undefined = step.primitive == Primitive::Fail && !step.note.starts_with("assert");
    const bool waits_in_library = step.primitive >= Primitive::Wait && step.primitive <= Primitive::Notify &&
                                  !program_.kinds_of(step.cell).contains(Leaf::Kind::Condition);
    return cues_.of(step) == Cue::Library || undefined || waits_in_library || says(step, "never released");
  }

  Outcome confirmation() {
    std::size_t compared = 0;
    std::vector<std::size_t> imposed;
    std::map<std::string, std::vector<std::size_t>> left_out;  // by subject
    for (const Step& step : script_.steps()) {
      if (comparison_.compared(step)) {
        ++compared;
      } else if (step.primitive == Primitive::Choose && stage_.choices().imposed(step)) {
        imposed.push_back(script_.index_of(step));
      } else if (step.declared) {
        throw CannotRun("the trace has no value to compare at {}. Settle it with .args or riffle::returns.",
                        script_.describe(step));
      } else {
        const std::string subject = step.primitive == Primitive::Choose ? "the choice of " + step.cell : step.cell;
        left_out[subject.empty() ? std::string(verdicts::word(step.primitive)) : subject].push_back(
            script_.index_of(step));
      }
    }
    if (compared == 0) throw CannotRun("the trace has no step that riffle can observe natively.");
    Outcome outcome{Outcome::Kind::Confirmed,
                    fmt::format("{} of its {} happened natively, in the trace's order and with its values.",
                                compared == script_.steps().size() ? "all" : std::to_string(compared),
                                verdicts::counted(script_.steps().size(), "step"))};
    if (!imposed.empty()) outcome.notes.push_back(fmt::format("Chosen as in the trace: {}.", numbered(imposed)));
    for (const auto& [subject, indices] : left_out)
      outcome.notes.push_back(fmt::format("Not compared: {} ({}).", numbered(indices), subject));
    if (std::ranges::any_of(script_.steps(),
                            [](const Step& step) { return step.in_cycle || says(step, "loops for ever"); }))
      outcome.notes.emplace_back("Not compared: that it goes on like this for ever.");
    if (!stage_.stand_ins().empty())
      outcome.notes.push_back(fmt::format("Stood in for, and not run: {}.", fmt::join(stage_.stand_ins(), ", ")));
    return outcome;
  }

  const Program& program_;
  const Script& script_;
  bool unchanged_;
  Child child_;
  Stage stage_;
  Cues cues_;
  Director director_;
  Comparison comparison_;
  const Step* current_ = nullptr;
  bool starts_as_traced_ = true;
};

}  // namespace

Outcome run(const Program& program, const Script& script, bool lines_hold) {
  return Run(program, script, lines_hold).outcome();
}

}  // namespace riffle::native
