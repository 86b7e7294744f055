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

std::string names_of(const std::vector<const ChildThread*>& threads) {
  std::vector<std::string> names;
  for (const ChildThread* thread : threads)
    names.push_back(thread->progress.name.empty() ? "another thread" : thread->progress.name);
  return names.empty() ? "nobody" : fmt::format("{}", fmt::join(names, " and "));
}

bool is_named(const Step& step, const ChildThread& thread) {
  const std::string note = step.note + " and ";
  return std::ranges::any_of(std::array{"wakes ", "held by ", " and "}, [&](const char* lead) {
    return !thread.progress.name.empty() && note.find(lead + thread.progress.name + " and ") != std::string::npos;
  });
}

}  // namespace

std::vector<const Step*> Comparison::together_with(const Step& step) const {
  std::vector<const Step*> all;
  for (const Step& other : trace_.steps().subspan(trace_.index_of(step))) {
    if (trace_.thread_name(other) != trace_.thread_name(step) || other.at != step.at) break;
    if (other.primitive == Primitive::Choose || (matcher_.of(other) == Counterpart::None && !other.declared)) continue;
    if (matcher_.of(other) != matcher_.of(step)) break;
    all.push_back(&other);
  }
  return all;
}

std::string Comparison::difference(const Step& step, const std::string& text, const Slot& slot, std::string_view when) {
  if (text == kUnknown) return {};
  const std::int64_t value = scheduler_.memory().read(slot);
  const std::optional<model::Domain> shown = values_in(text, slot.member->type);
  if (shown && !shown->intersect(model::Domain::only(value)).empty()) return {};
  std::string message =
      fmt::format("natively, {} is {} {} the step, and not {}.", step.cell, slot.member->type.show(value), when, text);
  if (slot.member->in_library && !step.declared)
    throw CannotRun("{} The model may keep the library's state in another form.", message);
  return message;
}

void Comparison::expect_after(const Step& step, const Slot& slot) {
  if (const std::string fault = difference(step, step.after, slot, "after"); !fault.empty())
    throw Mismatch("{}", fault).at_step(trace_.index_of(step));
  if (step.before != kUnknown && step.after != kUnknown) compared_.insert(&step);
}

void Comparison::identify(const Step& step, const Slot& slot) {
  shared_.insert(slot.place());
  if (!step.declared) return;
  const Slot& earlier = cells_.try_emplace(step.cell, slot).first->second;
  // Objects that handlers make share their fields' names, but a race is about one of them.
  const bool must_agree = (earlier.preexisting && slot.preexisting) || trace_.card().name.starts_with("race-free:");
  if (must_agree && earlier.place() != slot.place())
    throw CannotRun("natively, this is another object's {} than at an earlier step. {}", step.cell, kWriteADriver);
}

// A trace leaves out what a thread does to an object of its own, so if the values differ, this may be an earlier
// access than the step's.
std::pair<Event, Slot> Comparison::seek_access(const Step& step, ChildThread& thread) {
  std::string nearest;
  try {
    for (;; follower_.pass(thread)) {
      const Event event = follower_.seek(step);
      for (const Slot& slot : matcher_.slots(step, event)) {
        const std::string fault = difference(step, step.before, slot, "before");
        if (fault.empty()) return {event, slot};
        if (nearest.empty()) nearest = fault;
      }
      const auto is_shared = [&](const Slot& slot) { return slot.preexisting || shared_.contains(slot.place()); };
      if (std::ranges::any_of(matcher_.slots(step, event), is_shared)) break;
    }
  } catch (const std::runtime_error&) {
    if (nearest.empty()) throw;
  }
  throw Mismatch("{}", nearest);
}

void Comparison::access(const Step& step, ChildThread& thread) {
  const auto [event, first] = seek_access(step, thread);
  std::vector<std::pair<const Step*, Slot>> parts{{&step, first}};
  // A copy of a struct, or a store to bit-fields, is a step for each cell in it.
  const std::vector<const Step*> together = together_with(step);
  for (const Step* other : llvm::drop_begin(together)) {
    if (!matcher_.matches(*other, event)) break;
    const std::vector<Slot> slots = matcher_.slots(*other, event);
    const auto fresh = std::ranges::find_if(slots, [&](const Slot& slot) {
      return std::ranges::none_of(parts, [&](const auto& part) { return part.second.place() == slot.place(); });
    });
    if (fresh == slots.end()) break;
    if (const std::string fault = difference(*other, other->before, *fresh, "before"); !fault.empty())
      throw Mismatch("{}", fault).at_step(trace_.index_of(*other));
    parts.emplace_back(other, *fresh);
  }
  const bool spurious = says(step, "spuriously");
  if (spurious && (event.value & kWeak) == 0) throw Mismatch("natively, that compare-exchange is not a weak one.");
  const bool succeeded = scheduler_.perform(thread, spurious ? kFail : kProceed) != 0;
  if (event.kind == Kind::CompareExchange && succeeded != step.writes())
    throw Mismatch("natively, the compare-exchange {}.", succeeded ? "succeeds" : "fails");
  for (const auto& [part, slot] : parts) {
    identify(*part, slot);
    expect_after(*part, slot);
  }
  thread.progress.next = trace_.index_of(*parts.back().first) + 1;
}

// The model may take several steps for one call. The values before the first and after the last are compared.
void Comparison::call_library(const Step& step, ChildThread& thread) {
  const Slot slot = seek_access(step, thread).second;
  identify(step, slot);
  const Step* last = &step;
  for (const Step* other : together_with(step)) {
    if (other->cell != step.cell) break;
    last = other;
    if (other->writes()) break;
  }
  thread.progress.next = trace_.index_of(*last) + 1;
  const Step* next = matcher_.upcoming(thread.progress.name, thread.progress.next);
  const bool divided =
      !last->writes() && next && next->writes() && matcher_.of(*next) == Counterpart::Library && next->at == step.at;
  if (divided || (!follower_.complete_call(thread) && last->writes()))
    throw CannotRun(
        "the trace goes on in the middle of a call of the library, which riffle can only run whole. If that is a data "
        "race, mend it first.");
  if (last->writes()) expect_after(*last, slot);
  for (const Step* other : together_with(step)) {
    if (other <= last && other->before == step.before && !other->writes() && step.before != kUnknown)
      compared_.insert(other);
  }
}

void Comparison::count(const Step& step, ChildThread& thread) {
  follower_.seek(step);
  thread.progress.next = trace_.index_of(step) + 1;
  scheduler_.perform(thread);
  const std::int64_t before = calls_[step.cell]++;
  if (step.before != std::to_string(before) || step.after != std::to_string(before + 1))
    throw Mismatch("natively, the calls of {} go from {} to {}.", step.cell, before, before + 1);
}

void Comparison::lock(const Step& step, ChildThread& thread) {
  const auto is_held = [&](const auto& held) {
    return held.second == &thread && !matcher_.slots(step, {.address = held.first}).empty();
  };
  if (says(step, "before it was shared") && std::ranges::any_of(scheduler_.locks(), is_held)) return;
  const Event event = follower_.seek(step);
  if (step.primitive == Primitive::Read) {
    if ((event.value & (kTries | kTimed)) == 0)
      throw Mismatch("natively, it waits for the lock rather than trying it.");
    if (scheduler_.perform(thread, says(step, "spuriously") ? kFail : kProceed) != 0)
      throw Mismatch("natively, it gets the lock.");
    return;
  }
  if (((event.value & kShared) != 0) != (step.note == "shared") && !says(step, "before it was shared"))
    throw Mismatch("natively, it locks in the other mode.");
  if (scheduler_.perform(thread) == 0)
    throw Mismatch("natively, the lock is held by {}.", names_of(scheduler_.holders(event.address)));
}

void Comparison::wake(const Step& step, ChildThread& thread) {
  const Event event = follower_.seek(step);
  const bool times_out = says(step, "timed out");
  if (times_out && (event.value & kTimed) == 0) throw Mismatch("natively, that wait has no time limit.");
  if ((thread.waits_on == 0) != says(step, "notified"))
    throw Mismatch("natively, the thread has {}been notified.", thread.waits_on == 0 ? "" : "not ");
  scheduler_.perform(thread, times_out ? kFail : kProceed);
}

void Comparison::notify(const Step& step, ChildThread& thread) {
  const Event event = follower_.seek(step);
  std::vector<const ChildThread*> waiting;
  for (const ChildThread& other : scheduler_.threads()) {
    if (other.waits_on != 0 && !other.progress.name.empty()) waiting.push_back(&other);
    if (is_named(step, other)) scheduler_.favour(&other);
  }
  if (event.kind == Kind::Use) {
    follower_.complete_call(thread);
  } else {
    scheduler_.perform(thread);
  }
  std::erase_if(waiting, [](const ChildThread* other) { return other->waits_on != 0; });
  const auto named = [&](const ChildThread& other) { return is_named(step, other); };
  const bool as_said = std::ranges::all_of(scheduler_.threads(), [&](const ChildThread& other) {
    return named(other) == (std::ranges::count(waiting, &other) != 0);
  });
  if (as_said) return;
  if (event.kind == Kind::Use)
    throw CannotRun("natively, it wakes {}. The library may wake more threads than it must.", names_of(waiting));
  throw Mismatch("natively, it wakes {}.", names_of(waiting));
}

void Comparison::spawn(const Step& step, ChildThread& thread) {
  follower_.seek(step);
  if (scheduler_.perform(thread) == 0) throw CannotRun("the system refuses another thread.");
  scheduler_.name_spawned(step);
}

ChildThread& Comparison::expect_thread(const Step& step, const Event& event) {
  ChildThread& other = scheduler_.threads().at(event.value);
  if (other.progress.name.empty() || !step.note.ends_with(other.progress.name))
    throw Mismatch("natively, that is {}.", names_of({&other}));
  return other;
}

void Comparison::join(const Step& step, ChildThread& thread) {
  expect_thread(step, follower_.seek(step));
  follower_.pass(thread);
}

void Comparison::spin(const Step& step, ChildThread& thread) {
  for (int lap = 0; lap < kLapsOfASpin; ++lap) {
    const Event event = follower_.seek(step);
    const Slot slot = matcher_.slots(step, event).at(0);
    if (event.kind == Kind::Lock) {
      follower_.pass(thread);
      continue;
    }
    if (const std::string fault = difference(step, step.before, slot, "before"); !fault.empty())
      throw Mismatch("{}", fault);
    scheduler_.perform(thread);
    expect_after(step, slot);
    thread.round_began = 0;
  }
}

void Comparison::check_still_blocked(const Step& step) {
  if (says(step, "loops for ever")) return;
  ChildThread& thread = scheduler_.thread_of(step);
  const Event event = scheduler_.next(thread);
  if (event.kind == Kind::Join) follower_.run_to_next_step(expect_thread(step, event));
  if (event.kind != Kind::Join && (event.value & kTimed) != 0 && !trace_.spec().no_timeouts)
    throw Mismatch("natively, that wait has a time limit.");
  if (scheduler_.proceed(thread)) throw Mismatch("natively, the thread is not blocked there.");
  const std::vector<const ChildThread*> holders = scheduler_.holders(event.address);
  const auto named = [&](const ChildThread* holder) {
    return holder == &thread ? says(step, "itself") : is_named(step, *holder);
  };
  if (says(step, "held by") && !std::ranges::all_of(holders, named))
    throw Mismatch("natively, the lock is held by {}.", names_of(holders));
}

void Comparison::block(const Step& step, ChildThread& thread) {
  if (says(step, "loops for ever")) return spin(step, thread);
  follower_.seek(step);
  check_still_blocked(step);
}

void Comparison::follow(const Step& step) {
  const Counterpart counterpart = matcher_.of(step);
  if (counterpart == Counterpart::None) {
    ChildThread* thread = scheduler_.find(trace_.thread_name(step));
    if (thread && step.primitive != Primitive::Choose) thread->lags = true;
    return;
  }
  ChildThread& thread = scheduler_.thread_of(step);
  if (trace_.index_of(step) < thread.progress.next) return;
  thread.lags = false;
  switch (counterpart) {
    case Counterpart::Access: return access(step, thread);
    case Counterpart::Library: return call_library(step, thread);
    case Counterpart::Call: count(step, thread); break;
    case Counterpart::Lock: lock(step, thread); break;
    case Counterpart::Wake: wake(step, thread); break;
    case Counterpart::Notify: notify(step, thread); break;
    case Counterpart::Spawn: spawn(step, thread); break;
    case Counterpart::Join: join(step, thread); break;
    case Counterpart::Blocked: block(step, thread); break;
    case Counterpart::Fail:
    case Counterpart::Exit: follower_.seek(step); break;
    default: follower_.seek(step); scheduler_.perform(thread);
  }
  thread.progress.next = trace_.index_of(step) + 1;
  compared_.insert(&step);
}

}  // namespace riffle::native
