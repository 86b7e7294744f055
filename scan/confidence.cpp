#include "scan/confidence.hpp"

#include <fmt/format.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Regex.h>

#include <algorithm>
#include <ranges>

#include "interleave/model/model.hpp"
#include "spec/names.hpp"

namespace riffle::scan {
namespace {

using verdicts::Card;

/// An end of a queue that its name says is for one thread.
struct SingleEnd {
  const char* role;
  llvm::Regex queue;
  llvm::Regex calls;
};

const std::array<SingleEnd, 2>& single_ends() {
  constexpr auto kAnyCase = llvm::Regex::IgnoreCase;
  static const std::array<SingleEnd, 2> kEnds{
      SingleEnd{"producer", llvm::Regex("sp[sm]c|single_?(producer|writer)", kAnyCase),
                llvm::Regex("push|enqueue|emplace|produce|write|put|send|offer|store", kAnyCase)},
      SingleEnd{"consumer", llvm::Regex("[sm]psc|single_?(consumer|reader)", kAnyCase),
                llvm::Regex("pop|dequeue|consume|read|take|get|recv|receive|poll|front|peek|empty", kAnyCase)}};
  return kEnds;
}

class Assessor {
 public:
  Assessor(const verdicts::Violation& violation, const Subject& subject, const verdicts::Report& report)
      : violation_(violation), card_(violation.card), steps_(*card_.trace), subject_(subject), report_(report) {}

  std::string doubt() const {
    if (violation_.doubtful) {
      const auto wider = std::ranges::find_if(steps_, &Step::widens);
      return wider == steps_.end() ? "It rests on guesses about unknown values that may not agree."
                                   : fmt::format("The code may not do this at {}. {}", wider->at.str(), wider->note);
    }
    if (std::ranges::any_of(steps_, &Step::guesses)) return "It rests on a guess about an unknown value.";
    if (const Step* write = unseen_write_that_is_read())
      return fmt::format("It rests on what a function with no body may write to {}.", write->cell);
    if (!violation_.unseen_order.empty())
      return "Code that riffle cannot follow may order these steps. " + violation_.unseen_order;
    if (violation_.excusable) return "It also happens if the calls come one after another, so they may be misuse.";
    const std::vector<const Step*> sides = find_sides();
    for (const Step* side : sides) {
      if (std::string why = doubt_of_side(*side, sides); !why.empty()) return why;
    }
    if (std::string why = doubt_of_pair(sides); !why.empty()) return why;
    return card_.name == spec::kSerializable ? doubt_of_outcome() : "";
  }

 private:
  /// Null for a thread, a task, a constructor or a destructor.
  const Entry* entry_of(const Step& step) const {
    const auto found = std::ranges::find(subject_.entries, report_.handlers[step.handler],
                                         [](const Entry& one) { return one.handler.name(); });
    return !step.task.empty() || found == subject_.entries.end() ? nullptr : &*found;
  }

  /// In a race, the two racing steps aside.
  const Step* unseen_write_that_is_read() const {
    const auto race = racing_steps(card_);
    std::map<std::int64_t, const Step*> writes;
    for (const Step& step : std::span(steps_).first(race ? (*race)[0] : steps_.size())) {
      const Step*& last = writes[step.location];
      if (last && last->note == kByUnseenCode && step.primitive != Primitive::Write) return last;
      if (step.writes()) last = &step;
    }
    return nullptr;
  }

  bool is_first_call(const Step& step) const { return entry_of(step) && step.instance == report_.requests; }
  bool is_destructor(const Step& step) const {
    return step.task.empty() && report_.handlers[step.handler].find('~') != std::string::npos;
  }

  bool overlaps_a_call(const Step& call) const {
    std::vector<int> turns;
    for (const Step& step : steps_) {
      if (entry_of(step) && (turns.empty() || turns.back() != step.thread)) turns.push_back(step.thread);
    }
    return !is_first_call(call) && std::set(turns.begin(), turns.end()).size() != turns.size();
  }

  /// The last step of each thread that runs beside another. Calls have returned before a destructor starts.
  std::vector<const Step*> find_sides() const {
    const bool destroys = std::ranges::any_of(steps_, [&](const Step& step) { return is_destructor(step); });
    std::vector<const Step*> sides;
    const auto race = racing_steps(card_);
    if (race) sides = {&steps_[(*race)[0]], &steps_[(*race)[1]]};
    for (const Step& step : std::views::reverse(steps_)) {
      const bool is_over = entry_of(step) && &step != &steps_.back() &&
                           (is_first_call(step) || ((destroys || race) && !overlaps_a_call(step)));
      if (!is_over && std::ranges::count(sides, step.thread, &Step::thread) == 0) sides.push_back(&step);
    }
    return sides;
  }

  bool touches_guarded_field(const Step& side) const {
    const auto is_guarded = [&](const Step& step) {
      return step.thread == side.thread && std::ranges::any_of(report_.races, [&](const Race& race) {
               const auto touches = [&](const Race::Side& one) { return one.at == step.at && !one.is_locked; };
               const auto changes = [&](const Race& other) {
                 return other.field == race.field && std::ranges::any_of(other.sides, [](const Race::Side& one) {
                          return one.writes && !one.dies && one.is_locked;
                        });
               };
               return std::ranges::any_of(race.sides, touches) && std::ranges::any_of(report_.races, changes);
             });
    };
    return racing_steps(card_) ? is_guarded(side) : std::ranges::any_of(steps_, is_guarded);
  }

  std::string doubt_of_side(const Step& side, const std::vector<const Step*>& sides) const {
    const Entry* entry = entry_of(side);
    if (!entry || entry->is_route || entry->is_callback || subject_.is_program) return {};
    const std::string name = entry->handler.name();
    if (entry->callers_lock) return fmt::format("All callers of {} in the sources hold the lock.", name);
    const bool has_started_other = std::ranges::any_of(sides, [&](const Step* other) {
      return !other->task.empty() && other->handler == side.handler && other->instance == side.instance;
    });
    if (entry->synchronizes || has_started_other || touches_guarded_field(side)) return {};
    return fmt::format("Nothing shows that {} is meant to run beside other code.", name);
  }

  /// Whether its call reads an atomic or a locked flag, and then sets it.
  bool tests_and_sets_flag(const Step& side) const {
    std::set<std::int64_t> tested;
    for (std::size_t index = 0; index < steps_.size(); ++index) {
      const Step& step = steps_[index];
      if (step.thread != side.thread || (!step.atomic && !holds_lock(steps_, index))) continue;
      if (step.primitive != Primitive::Write) tested.insert(step.location);
      if (step.writes() && step.before != step.after && tested.contains(step.location)) return true;
    }
    return false;
  }

  std::string doubt_of_pair(const std::vector<const Step*>& sides) const {
    std::vector<const Step*> controlling;
    int callbacks = 0;
    for (const Step* side : sides) {
      const Entry* entry = entry_of(*side);
      if (entry && entry->controls_thread) controlling.push_back(side);
      if (entry && entry->is_callback && !entry->synchronizes) ++callbacks;
    }
    const auto waits_as_one_thread = [&](const Step* side) {
      return side->primitive == Primitive::Blocked && entry_of(*side) && entry_of(*side)->has_one_thread;
    };
    const auto is_late_call = [&](const Step& step) { return entry_of(step) && step.instance > report_.requests; };
    if (std::ranges::any_of(steps_, is_late_call) && std::ranges::any_of(sides, waits_as_one_thread))
      return "It takes two waiters, and in the sources only one thread's function waits here.";
    for (const SingleEnd& end : single_ends()) {
      const auto is_at_end = [&](const Step* side) {
        const std::string name =
            entry_of(*side) ? spec::without_template_arguments(entry_of(*side)->handler.name()) : "";
        return end.calls.match(llvm::StringRef(name).split('(').first.rsplit("::").second);
      };
      if (end.queue.match(subject_.name) && std::ranges::count_if(sides, is_at_end) > 1)
        return fmt::format("It takes two calls at the {0}'s end, and the class's name says that it has one {0}.",
                           end.role);
    }
    if (callbacks > 1) return "Outside code may call these callbacks one at a time.";
    const auto keeps_out = [&](const Step* side) { return tests_and_sets_flag(*side); };
    if (controlling.size() < 2 || std::ranges::any_of(controlling, keeps_out)) return {};
    return "Both calls start, join or run a thread, which may be left to one owner.";
  }

  std::string doubt_of_outcome() const {
    if (!card_.stale_read) return "No call acts on a value that the other has changed.";
    const auto is_harmless = [&](llvm::StringRef name) {
      if (name == model::kCallsOfCallbacks) return subject_.asks_callbacks;
      return subject_.idle_counters.contains(name.substr(name.find_last_of(":.>") + 1).split('[').first.str()) &&
             !name.contains(' ');
    };
    if (violation_.subjects.empty() || !std::ranges::all_of(violation_.subjects, is_harmless)) return {};
    return "The outcome differs only in counters that no branch reads, or in how often a callback is asked.";
  }

  const verdicts::Violation& violation_;
  const Card& card_;
  const std::vector<Step>& steps_;
  const Subject& subject_;
  const verdicts::Report& report_;
};

}  // namespace

bool holds_lock(const std::vector<Step>& steps, std::size_t index) {
  int held = 0;
  for (const Step& step : std::span(steps).first(index)) {
    if (step.thread == steps[index].thread)
      held += step.primitive == Primitive::Lock ? 1 : step.primitive == Primitive::Unlock ? -1 : 0;
  }
  return held > 0;
}

std::optional<std::array<std::size_t, 2>> racing_steps(const Card& card) {
  const std::vector<Step>& steps = *card.trace;
  if (card.name != spec::kDataRaceFree || steps.empty()) return std::nullopt;
  const auto last_of = [&](bool same) -> std::optional<std::size_t> {
    for (std::size_t index = steps.size(); index-- != 0;) {
      const Step& step = steps[index];
      if ((step.thread == steps.back().thread) == same && step.at.known() && step.primitive != Primitive::Choose &&
          step.primitive != Primitive::Unlock && step.primitive != Primitive::End)
        return index;
    }
    return std::nullopt;
  };
  const auto first = last_of(false);
  const auto second = last_of(true);
  return first && second ? std::optional(std::array{*first, *second}) : std::nullopt;
}

std::string doubt_about(const verdicts::Violation& violation, const Subject& subject, const verdicts::Report& report) {
  return Assessor(violation, subject, report).doubt();
}

}  // namespace riffle::scan
