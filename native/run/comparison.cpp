#include "native/run/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "native/outcome.hpp"
#include "native/run/values.hpp"

namespace riffle::native {

using Kind = Event::Kind;

namespace {

constexpr const char* kUnknown = "unknown";
constexpr int kLapsOfASpin = 3;

std::string names_of(const std::vector<const Actor*>& actors) {
  std::vector<std::string> names;
  for (const Actor* actor : actors) names.push_back(actor->role.name.empty() ? "another thread" : actor->role.name);
  return names.empty() ? "nobody" : fmt::format("{}", fmt::join(names, " and "));
}

bool is_named(const Step& step, const Actor& actor) {
  const std::string note = step.note + " and ";
  return std::ranges::any_of(std::array{"wakes ", "held by ", " and "}, [&](const char* lead) {
    return !actor.role.name.empty() && note.find(lead + actor.role.name + " and ") != std::string::npos;
  });
}

}  // namespace

std::vector<const Step*> Comparison::together_with(const Step& step) const {
  std::vector<const Step*> all;
  for (const Step& other : script_.steps().subspan(script_.index_of(step))) {
    if (script_.actor(other) != script_.actor(step) || other.at != step.at) break;
    if (other.primitive == Primitive::Choose || (cues_.of(other) == Cue::None && !other.declared)) continue;
    if (cues_.of(other) != cues_.of(step)) break;
    all.push_back(&other);
  }
  return all;
}

std::string Comparison::difference(const Step& step, const std::string& text, const Slot& slot, std::string_view when) {
  if (text == kUnknown) return {};
  const std::int64_t value = stage_.memory().read(slot);
  const std::optional<model::Domain> shown = values_in(text, slot.leaf->type);
  if (shown && !shown->intersect(model::Domain::only(value)).empty()) return {};
  std::string message =
      fmt::format("natively, {} is {} {} the step, and not {}.", step.cell, slot.leaf->type.show(value), when, text);
  if (slot.leaf->in_library && !step.declared)
    throw CannotRun("{} The model may keep the library's state in another form.", message);
  return message;
}

void Comparison::expect_after(const Step& step, const Slot& slot) {
  if (const std::string fault = difference(step, step.after, slot, "after"); !fault.empty())
    throw Mismatch("{}", fault).at_step(script_.index_of(step));
  if (step.before != kUnknown && step.after != kUnknown) compared_.insert(&step);
}

void Comparison::identify(const Step& step, const Slot& slot) {
  shared_.insert(slot.place());
  if (!step.declared) return;
  const Slot& earlier = cells_.try_emplace(step.cell, slot).first->second;
  // Objects that handlers make share their fields' names, but a race is about one of them.
  const bool must_agree = (earlier.preexisting && slot.preexisting) || script_.card().name.starts_with("race-free:");
  if (must_agree && earlier.place() != slot.place())
    throw CannotRun("natively, this is another object's {} than at an earlier step. {}", step.cell, kWriteADriver);
}

// A trace leaves out what a thread does to an object of its own, so other values there may mean that it is too early.
std::pair<Event, Slot> Comparison::seek_access(const Step& step, Actor& actor) {
  std::string nearest;
  try {
    for (;; director_.pass(actor)) {
      const Event event = director_.seek(step);
      for (const Slot& slot : cues_.slots(step, event)) {
        const std::string fault = difference(step, step.before, slot, "before");
        if (fault.empty()) return {event, slot};
        if (nearest.empty()) nearest = fault;
      }
      const auto is_shared = [&](const Slot& slot) { return slot.preexisting || shared_.contains(slot.place()); };
      if (std::ranges::any_of(cues_.slots(step, event), is_shared)) break;
    }
  } catch (const std::runtime_error&) {
    if (nearest.empty()) throw;
  }
  throw Mismatch("{}", nearest);
}

void Comparison::access(const Step& step, Actor& actor) {
  const auto [event, first] = seek_access(step, actor);
  std::vector<std::pair<const Step*, Slot>> parts{{&step, first}};
  // A copy of a struct, or a store to bit-fields, is a step for each cell in it.
  const std::vector<const Step*> together = together_with(step);
  for (const Step* other : llvm::drop_begin(together)) {
    if (!cues_.matches(*other, event)) break;
    const std::vector<Slot> slots = cues_.slots(*other, event);
    const auto fresh = std::ranges::find_if(slots, [&](const Slot& slot) {
      return std::ranges::none_of(parts, [&](const auto& part) { return part.second.place() == slot.place(); });
    });
    if (fresh == slots.end()) break;
    if (const std::string fault = difference(*other, other->before, *fresh, "before"); !fault.empty())
      throw Mismatch("{}", fault).at_step(script_.index_of(*other));
    parts.emplace_back(other, *fresh);
  }
  const bool spurious = says(step, "spuriously");
  if (spurious && (event.value & kWeak) == 0) throw Mismatch("natively, that compare-exchange is not a weak one.");
  const bool succeeded = stage_.perform(actor, spurious ? kFail : kProceed) != 0;
  if (event.kind == Kind::CompareExchange && succeeded != step.writes())
    throw Mismatch("natively, the compare-exchange {}.", succeeded ? "succeeds" : "fails");
  for (const auto& [part, slot] : parts) {
    identify(*part, slot);
    expect_after(*part, slot);
  }
  actor.role.next = script_.index_of(*parts.back().first) + 1;
}

// The model may take several steps for one call. The values before the first and after the last are compared.
void Comparison::call_library(const Step& step, Actor& actor) {
  const Slot slot = seek_access(step, actor).second;
  identify(step, slot);
  const Step* last = &step;
  for (const Step* other : together_with(step)) {
    if (other->cell != step.cell) break;
    last = other;
    if (other->writes()) break;
  }
  actor.role.next = script_.index_of(*last) + 1;
  const Step* next = cues_.upcoming(actor.role.name, actor.role.next);
  const bool divided =
      !last->writes() && next && next->writes() && cues_.of(*next) == Cue::Library && next->at == step.at;
  if (divided || (!director_.complete_call(actor) && last->writes()))
    throw CannotRun(
        "the trace goes on in the middle of a call of the library, which riffle can only run whole. If that is a data "
        "race, mend it first.");
  if (last->writes()) expect_after(*last, slot);
  for (const Step* other : together_with(step)) {
    if (other <= last && other->before == step.before && !other->writes() && step.before != kUnknown)
      compared_.insert(other);
  }
}

void Comparison::count(const Step& step, Actor& actor) {
  director_.seek(step);
  actor.role.next = script_.index_of(step) + 1;
  stage_.perform(actor);
  const std::int64_t before = calls_[step.cell]++;
  if (step.before != std::to_string(before) || step.after != std::to_string(before + 1))
    throw Mismatch("natively, the calls of {} go from {} to {}.", step.cell, before, before + 1);
}

void Comparison::lock(const Step& step, Actor& actor) {
  const auto is_held = [&](const auto& held) {
    return held.second == &actor && !cues_.slots(step, {.address = held.first}).empty();
  };
  if (says(step, "before it was shared") && std::ranges::any_of(stage_.locks(), is_held)) return;
  const Event event = director_.seek(step);
  if (step.primitive == Primitive::Read) {
    if ((event.value & (kTries | kTimed)) == 0)
      throw Mismatch("natively, it waits for the lock rather than trying it.");
    if (stage_.perform(actor, says(step, "spuriously") ? kFail : kProceed) != 0)
      throw Mismatch("natively, it gets the lock.");
    return;
  }
  if (((event.value & kShared) != 0) != (step.note == "shared") && !says(step, "before it was shared"))
    throw Mismatch("natively, it locks in the other mode.");
  if (stage_.perform(actor) == 0)
    throw Mismatch("natively, the lock is held by {}.", names_of(stage_.holders(event.address)));
}

void Comparison::wake(const Step& step, Actor& actor) {
  const Event event = director_.seek(step);
  const bool times_out = says(step, "timed out");
  if (times_out && (event.value & kTimed) == 0) throw Mismatch("natively, that wait has no time limit.");
  if ((actor.waits_on == 0) != says(step, "notified"))
    throw Mismatch("natively, the thread has {}been notified.", actor.waits_on == 0 ? "" : "not ");
  stage_.perform(actor, times_out ? kFail : kProceed);
}

void Comparison::notify(const Step& step, Actor& actor) {
  const Event event = director_.seek(step);
  std::vector<const Actor*> waiting;
  for (const Actor& other : stage_.actors()) {
    if (other.waits_on != 0 && !other.role.name.empty()) waiting.push_back(&other);
    if (is_named(step, other)) stage_.favour(&other);
  }
  if (event.kind == Kind::Use) {
    director_.complete_call(actor);
  } else {
    stage_.perform(actor);
  }
  std::erase_if(waiting, [](const Actor* other) { return other->waits_on != 0; });
  const auto named = [&](const Actor& other) { return is_named(step, other); };
  const bool as_said = std::ranges::all_of(
      stage_.actors(), [&](const Actor& other) { return named(other) == (std::ranges::count(waiting, &other) != 0); });
  if (as_said) return;
  if (event.kind == Kind::Use)
    throw CannotRun("natively, it wakes {}. The library may wake more threads than it must.", names_of(waiting));
  throw Mismatch("natively, it wakes {}.", names_of(waiting));
}

void Comparison::spawn(const Step& step, Actor& actor) {
  director_.seek(step);
  if (stage_.perform(actor) == 0) throw CannotRun("the system refuses another thread.");
  // The model gives the name of a thread that is over to the next one.
  if (Actor* earlier = director_.find(step.note)) {
    earlier->role.name.clear();
    earlier->lags = true;
  }
  stage_.actors().back().role = {step.note, actor.role.instance, script_.index_of(step)};
}

Actor& Comparison::expect_thread(const Step& step, const Event& event) {
  Actor& other = stage_.actors().at(event.value);
  if (other.role.name.empty() || !step.note.ends_with(other.role.name))
    throw Mismatch("natively, that is {}.", names_of({&other}));
  return other;
}

void Comparison::join(const Step& step, Actor& actor) {
  expect_thread(step, director_.seek(step));
  director_.pass(actor);
}

void Comparison::spin(const Step& step, Actor& actor) {
  for (int lap = 0; lap < kLapsOfASpin; ++lap) {
    const Event event = director_.seek(step);
    const Slot slot = cues_.slots(step, event).at(0);
    if (event.kind == Kind::Lock) {
      director_.pass(actor);
      continue;
    }
    if (const std::string fault = difference(step, step.before, slot, "before"); !fault.empty())
      throw Mismatch("{}", fault);
    stage_.perform(actor);
    expect_after(step, slot);
    actor.round_began = 0;
  }
}

void Comparison::check_still_blocked(const Step& step) {
  if (says(step, "loops for ever")) return;
  Actor& actor = director_.actor_of(step);
  const Event event = stage_.next(actor);
  if (event.kind == Kind::Join) director_.coast(expect_thread(step, event));
  if (event.kind != Kind::Join && (event.value & kTimed) != 0 && !script_.spec().no_timeouts)
    throw Mismatch("natively, that wait has a time limit.");
  if (stage_.proceed(actor)) throw Mismatch("natively, the thread is not blocked there.");
  const std::vector<const Actor*> holders = stage_.holders(event.address);
  const auto named = [&](const Actor* holder) {
    return holder == &actor ? says(step, "itself") : is_named(step, *holder);
  };
  if (says(step, "held by") && !std::ranges::all_of(holders, named))
    throw Mismatch("natively, the lock is held by {}.", names_of(holders));
}

void Comparison::block(const Step& step, Actor& actor) {
  if (says(step, "loops for ever")) return spin(step, actor);
  director_.seek(step);
  check_still_blocked(step);
}

void Comparison::follow(const Step& step) {
  const Cue cue = cues_.of(step);
  if (cue == Cue::None) {
    Actor* actor = director_.find(script_.actor(step));
    if (actor && step.primitive != Primitive::Choose) actor->lags = true;
    return;
  }
  Actor& actor = director_.actor_of(step);
  if (script_.index_of(step) < actor.role.next) return;
  actor.lags = false;
  switch (cue) {
    case Cue::Access: return access(step, actor);
    case Cue::Library: return call_library(step, actor);
    case Cue::Call: count(step, actor); break;
    case Cue::Lock: lock(step, actor); break;
    case Cue::Wake: wake(step, actor); break;
    case Cue::Notify: notify(step, actor); break;
    case Cue::Spawn: spawn(step, actor); break;
    case Cue::Join: join(step, actor); break;
    case Cue::Blocked: block(step, actor); break;
    case Cue::Fail:
    case Cue::Exit: director_.seek(step); break;
    default: director_.seek(step); stage_.perform(actor);
  }
  actor.role.next = script_.index_of(step) + 1;
  compared_.insert(&step);
}

}  // namespace riffle::native
