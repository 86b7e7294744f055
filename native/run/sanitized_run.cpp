#include "native/run/sanitized_run.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "native/run/sanitizer_report.hpp"
#include "native/run/schedule_follower.hpp"
#include "support/files.hpp"
#include "verdicts/judge.hpp"

namespace riffle::native {
namespace {

using Stack = SanitizerReport::Stack;

constexpr std::size_t kMaxOtherRuns = 32;

bool misuses_a_mutex(const Step& step) { return says(step, "does not hold it") || says(step, "while it is locked"); }

struct Attempt {
  std::vector<SanitizerReport> reports;
  std::optional<Outcome> ending;  // why it has not got to the end of the trace
  bool reached_last_step = false;
  bool aborted_there = false;
  std::vector<std::string> notes;
  std::vector<Pause> other_pauses;
};

Attempt attempt(const Program& program, const Trace& trace, bool lines_hold, std::optional<Pause> pause) {
  const std::filesystem::path log = std::filesystem::path(program.executable).replace_filename("report");
  Child child(program.executable, sanitizer_settings(program, log));
  Scheduler scheduler(program, trace, child);
  ScheduleFollower follower(program, trace, scheduler, lines_hold, pause);
  Attempt result;
  const Step* current = nullptr;
  try {
    scheduler.start();
    for (const Step& step : trace.steps()) follower.follow(*(current = &step));
    result.reached_last_step = true;
    follower.finish();
    result.aborted_there = follower.has_aborted();
  } catch (const Mismatch& mismatch) {
    result.ending = mismatch.outcome();
  } catch (const CannotRun& obstacle) {
    result.ending = obstacle.outcome();
  }
  const std::string text = read_file(fmt::format("{}.{}", log.string(), child.id())).value_or("");
  result.reports = read_reports(program, text);
  if (result.ending && current) result.ending->message.insert(0, fmt::format("at {}, ", trace.describe(*current)));
  if (result.ending) result.ending->output = child.output() + (result.reports.empty() ? text : "");
  if (!scheduler.stand_ins().empty())
    result.notes.push_back(fmt::format("Stood in for, and not run: {}.", fmt::join(scheduler.stand_ins(), ", ")));
  if (!scheduler.made_up().empty())
    result.notes.push_back(fmt::format("Made up for a constructor: {}.", fmt::join(scheduler.made_up(), ", ")));
  result.other_pauses = follower.other_pauses();
  return result;
}

class SanitizedRun {
 public:
  SanitizedRun(const Program& program, const Trace& trace, bool lines_hold)
      : program_(program), trace_(trace), lines_hold_(lines_hold), last_(trace.steps().back()) {}

  Outcome outcome() const {
    const Attempt first = attempt(program_, trace_, lines_hold_, std::nullopt);
    if (const auto confirmed = confirmation(first)) return *confirmed;
    if (first.ending && first.ending->kind == Outcome::Kind::CannotRun && first.reports.empty()) return *first.ending;
    for (const Pause& pause : llvm::ArrayRef(first.other_pauses).take_front(kMaxOtherRuns)) {
      if (const auto confirmed = confirmation(attempt(program_, trace_, lines_hold_, pause))) return *confirmed;
    }
    Outcome outcome = failure(first);
    outcome.notes = first.notes;
    return outcome;
  }

 private:
  bool is_race() const { return trace_.card().name != spec::kMemorySafe; }
  std::string_view sanitizer() const { return name_of(program_.sanitizer); }

  bool is_at(const Step& step, const Stack& stack) const {
    return lines_hold_ ? stack.at.file == step.at.file && stack.at.line == step.at.line
                       : stack.at.known() && is_same_place(stack.at, step.at, false);
  }

  /// The two steps of a race. The card's message has their places.
  std::pair<const Step*, const Step*> racing_steps() const {
    const auto is_named = [&](const Step& step) {
      return trace_.card().message.find(fmt::format(" at {}, under", step.at.str())) != std::string::npos;
    };
    const auto earlier = llvm::reverse(trace_.steps());
    auto other = llvm::find_if(earlier, [&](const Step& step) { return step.at != last_.at && is_named(step); });
    return {other == earlier.end() ? &last_ : &*other, &last_};
  }

  // An object dies in its destructor, and its memory is freed by whoever has called that.
  bool is_access(const Step& step, const Stack& stack) const {
    return is_at(step, stack) || (step.primitive == Primitive::Destroy && stack.frees);
  }

  bool is_the_race(const SanitizerReport& report) const {
    const llvm::StringRef kind = report.kind;
    if (report.stacks.size() < 2 || !(kind.starts_with("data race") || kind.starts_with("heap-use-after-free")))
      return false;
    // It tells of one race on a location and then forgets the accesses so far, so an earlier one may hide the trace's.
    const auto is_of_the_field = [&](const Stack& stack) {
      return std::ranges::any_of(trace_.steps(), [&](const Step& step) {
        return !step.cell.empty() && step.cell == last_.cell && is_at(step, stack);
      });
    };
    if (is_of_the_field(report.stacks[0]) && is_of_the_field(report.stacks[1])) return true;
    const auto [one, other] = racing_steps();
    return (is_access(*one, report.stacks[0]) && is_access(*other, report.stacks[1])) ||
           (is_access(*one, report.stacks[1]) && is_access(*other, report.stacks[0]));
  }

  bool is_the_error(const SanitizerReport& report, bool reached_last_step) const {
    const llvm::StringRef kind = report.kind;
    if (report.stacks.empty() || !is_at(last_, report.stacks[0])) return false;
    if (misuses_a_mutex(last_)) return kind.contains("locked mutex");
    // A pointer that riffle has made up may be null from the start.
    if (says(last_, "is null")) return kind == "SEGV" && reached_last_step;
    if (says(last_, "past the end") || says(last_, "end()")) return kind.ends_with("overflow");
    return kind.contains("use-after") || kind == "double-free" || kind == "container-overflow";
  }

  std::string describe(const SanitizerReport& report) const {
    std::vector<std::string> places;
    for (const Stack& stack : llvm::ArrayRef(report.stacks).take_front(is_race() ? 2 : 1)) {
      if (stack.at.known()) places.push_back(stack.at.str());
    }
    return fmt::format("{} reports \"{}\"{}{}", sanitizer(), report.kind, places.empty() ? "" : " at ",
                       fmt::join(places, " and "));
  }

  std::optional<Outcome> confirmation(const Attempt& run) const {
    // An empty container may well have memory to read, so the library is built to check this itself.
    if (run.aborted_there && says(last_, "empty container"))
      return Outcome{Outcome::Kind::Confirmed,
                     fmt::format("under the trace's schedule, the library's own check aborts at {}.", last_.at.str()),
                     run.notes};
    const auto found = std::ranges::find_if(run.reports, [&](const SanitizerReport& report) {
      return is_race() ? is_the_race(report) : is_the_error(report, run.reached_last_step);
    });
    if (found == run.reports.end()) return std::nullopt;
    const std::string message = fmt::format("under the trace's schedule, {}.", describe(*found));
    if (is_race() && program_.uses_fences)
      return Outcome{Outcome::Kind::Unseen,
                     message + " That proves nothing, since it does not know what a fence orders.", run.notes,
                     found->excerpt()};
    return Outcome{Outcome::Kind::Confirmed, message, run.notes, found->excerpt()};
  }

  /// Why the sanitizer may be silent although the fault has happened. Empty if it should have seen it.
  std::string_view blind_spot() const {
    const auto [one, other] = racing_steps();
    const auto involves = [&, one = one, other = other](Primitive primitive) {
      return one->primitive == primitive || other->primitive == primitive;
    };
    if (is_race()) {
      if (says(last_, "is freed after")) return "It does not check a second free. Replay memory-safe for that.";
      if (involves(Primitive::Destroy)) return "It does not take the end of a scope or of a destructor for a write.";
      if (involves(Primitive::Invalidate))
        return "The standard lets that call move or free the memory, but this library may leave it alone.";
      return {};
    }
    if (says(last_, "became invalid"))
      return "The standard makes that invalid, but it sees only memory that is freed, and this library may keep it.";
    if (says(last_, "died")) return "It does not see the use of a destroyed object whose memory is still there.";
    if (says(last_, "past the end") || says(last_, "end()"))
      return "It does not see an access that stays inside the container's own memory.";
    if (says(last_, "waiters")) return "It does not check how a condition variable is used.";
    return {};
  }

  Outcome failure(const Attempt& run) const {
    const Outcome::Kind differs = lines_hold_ ? Outcome::Kind::Unseen : Outcome::Kind::Mismatch;
    if (!run.reports.empty())
      return {Outcome::Kind::Unseen,
              describe(run.reports.front()) + ", which is not the fault of the trace.",
              {},
              run.reports.front().excerpt()};
    if (run.ending)
      return {differs,
              run.ending->message + (lines_hold_ ? fmt::format(" {}", kWriteADriver) : ""),
              {},
              run.ending->output};
    const std::string silent = fmt::format(
        "{}{} reports nothing.", lines_hold_ ? "the code follows the trace's schedule, and " : "", sanitizer());
    if (!blind_spot().empty()) return {Outcome::Kind::Unseen, fmt::format("{} {}", silent, blind_spot())};
    return {differs, lines_hold_ ? silent +
                                       " The fault may take other values than riffle has made up, or the library may "
                                       "do less than the standard allows."
                                 : silent};
  }

  const Program& program_;
  const Trace& trace_;
  bool lines_hold_;
  const Step& last_;
};

}  // namespace

Sanitizer sanitizer_for(const verdicts::Card& card) {
  if (verdicts::scope_of(card) != model::Scope::Memory || card.trace->empty()) return Sanitizer::None;
  return card.name == spec::kMemorySafe && !misuses_a_mutex(card.trace->back()) ? Sanitizer::Address
                                                                                : Sanitizer::Thread;
}

Outcome run_sanitized(const Program& program, const Trace& trace, bool lines_hold) {
  return SanitizedRun(program, trace, lines_hold).outcome();
}

}  // namespace riffle::native
