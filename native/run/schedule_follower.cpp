#include "native/run/schedule_follower.hpp"

#include <algorithm>

#include "native/outcome.hpp"

namespace riffle::native {

using Kind = Event::Kind;

namespace {

/// A thread that needs more to get to its next step, or through one visit, is taken to be spinning.
constexpr int kMaxEventsToSeek = 20'000;
constexpr int kMaxEventsOfVisit = 2000;

bool is_death(const Step& step) {
  using enum Primitive;
  return step.primitive == Free || step.primitive == Destroy || step.primitive == Invalidate;
}

bool is_action(const Step& step) {
  using enum Primitive;
  return std::ranges::count(std::array{Start, Choose, Fence, Enter, Blocked, End}, step.primitive) == 0;
}

}  // namespace

ScheduleFollower::ScheduleFollower(const Program& program, const Trace& trace, Scheduler& scheduler, bool lines_hold,
                                   std::optional<Pause> pause)
    : trace_(trace),
      scheduler_(scheduler),
      matcher_(program, trace, scheduler, lines_hold),
      lines_hold_(lines_hold),
      pause_(pause) {
  for (const Step& step : trace.steps()) {
    const auto is_its = [&](const Location& site) { return is_same_place(site, step.at, lines_hold); };
    if (is_action(step) && step.at.known() && (synchronization_of(step) || std::ranges::any_of(program.sites, is_its)))
      steps_.push_back(&step);
  }
}

std::optional<Kind> ScheduleFollower::synchronization_of(const Step& step) const {
  switch (matcher_.of(step)) {
    case Counterpart::Lock: return Kind::Lock;
    case Counterpart::Unlock: return Kind::Unlock;
    case Counterpart::Wait: return Kind::Wait;
    case Counterpart::Wake: return Kind::Wake;
    case Counterpart::Spawn: return Kind::Spawn;
    case Counterpart::Join: return Kind::Join;
    default: return std::nullopt;
  }
}

bool ScheduleFollower::is_at(const Location& at, const Event& event) const {
  return event.kind != Kind::End && is_same_place(scheduler_.place(event), at, lines_hold_);
}

bool ScheduleFollower::matches(const Step& step, const Event& event) const {
  const std::optional<Kind> kind = synchronization_of(step);
  return kind ? event.kind == *kind && (!lines_hold_ || is_at(step.at, event)) : is_at(step.at, event);
}

const Step* ScheduleFollower::after(const Step& step, bool same_thread) const {
  const auto found = std::find_if(std::ranges::upper_bound(steps_, &step), steps_.end(), [&](const Step* other) {
    return !same_thread || trace_.thread_name(*other) == trace_.thread_name(step);
  });
  return found == steps_.end() ? nullptr : *found;
}

void ScheduleFollower::begin(ChildThread& thread, const spec::Handler& handler) {
  scheduler_.finish_set_up();
  for (const int index : handler.after) {
    const spec::Handler& earlier = trace_.spec().handlers[index];
    for (int instance = 0; instance < trace_.spec().instances(earlier); ++instance) {
      ChildThread& other = scheduler_.thread_of(earlier, instance);
      if (scheduler_.next(other).kind == Kind::Begin) begin(other, earlier);
      run_to_end(other);
      if (const Event last = scheduler_.next(other); last.kind != Kind::End)
        throw Mismatch("{} must end first, but {}.", other.progress.name, scheduler_.describe(last));
    }
  }
  scheduler_.begin(thread, handler);
}

bool ScheduleFollower::advance(ChildThread& thread) {
  const Event event = scheduler_.next(thread);
  scheduler_.check_alive(event);
  if (scheduler_.proceed(thread)) return true;
  // The trace leaves out what does not bear on the fault, such as the end of a thread or a lock of something else.
  const std::vector<const ChildThread*> holders = scheduler_.holders(event.address);
  if (event.kind == Kind::Join || (event.kind == Kind::Lock && !holders.empty())) {
    ChildThread& other = scheduler_.threads().at(event.kind == Kind::Join ? event.value : holders.front()->number);
    for (int events = 0; events < kMaxEventsToSeek && scheduler_.proceed(other); ++events) {
      if (scheduler_.proceed(thread)) return true;
    }
    if (scheduler_.proceed(thread)) return true;
  }
  if ((event.kind != Kind::Wake && event.kind != Kind::Lock) || (event.value & kTimed) == 0) return false;
  scheduler_.perform(thread, kFail);
  return true;
}

void ScheduleFollower::run_to_end(ChildThread& thread) {
  for (int events = 0; events < kMaxEventsToSeek && advance(thread); ++events) continue;
}

Event ScheduleFollower::seek(const Step& step, ChildThread& thread) {
  const spec::Handler& handler = trace_.handler(step);
  const bool repeats =
      step.task.empty() && (handler.repeats || (trace_.spec().pooled(handler) && trace_.spec().pool_repeats));
  for (int events = 0; events < kMaxEventsToSeek; ++events) {
    const Event event = scheduler_.next(thread);
    if (event.kind == Kind::Begin) {
      begin(thread, handler);
    } else if (matches(step, event)) {
      return event;
    } else if (event.kind == Kind::End && repeats && thread.round_began != thread.progress.next) {
      scheduler_.perform(thread);
    } else if (!advance(thread)) {
      throw Mismatch("natively, the thread {} and does not get there.", scheduler_.describe(event));
    }
  }
  throw Mismatch("natively, the thread goes on and on and does not get there.");
}

void ScheduleFollower::synchronize(const Step& step, ChildThread& thread) {
  const Event event = seek(step, thread);
  visits_[thread.number] = {step.at};
  if (event.kind == Kind::Wake) {
    // Any wait may end spuriously, so it does not matter whom a notification has woken.
    scheduler_.perform(thread, says(step, "timed out") && (event.value & kTimed) != 0 ? kFail : kProceed);
  } else if (event.kind == Kind::Spawn) {
    if (scheduler_.perform(thread) == 0) throw CannotRun("the system refuses another thread.");
    scheduler_.name_spawned(step);
  } else if (step.primitive == Primitive::Read && (event.value & (kTries | kTimed)) != 0) {
    scheduler_.perform(thread, kFail);
  } else if (!advance(thread)) {
    throw Mismatch("natively, the thread is blocked where it {}.", scheduler_.describe(event));
  }
}

bool ScheduleFollower::is_within(const Visit& visit, const Event& event, bool whole) const {
  if (is_at(visit.at, event)) return true;
  return whole && (event.kind != Kind::Reach || event.address < visit.frame || (event.value & kEndsLife) != 0);
}

bool ScheduleFollower::belongs_to_next_turn(const Step& step, const Visit& visit, const Event& event) const {
  const Step* next = after(step, true);
  if (!next || !matches(*next, event)) return false;
  if (synchronization_of(*next) || next->at != visit.at) return true;
  // The turn ends inside the visit. One that has only read so far stops before it writes.
  const bool changes = next->writes() || is_death(*next);
  return !visit.writes && (!changes || (event.kind == Kind::Reach && event.value != 0));
}

void ScheduleFollower::end_turn(const Step& step, ChildThread& thread) {
  const Visit& visit = visits_.at(thread.number);
  const bool given = pause_ && pause_->step == trace_.index_of(step);
  int events = 0;
  for (; events < (given ? pause_->events : kMaxEventsOfVisit); ++events) {
    const Event event = scheduler_.next(thread);
    if (!is_within(visit, event, is_death(step)) || (!given && belongs_to_next_turn(step, visit, event)) ||
        !scheduler_.proceed(thread))
      break;
  }
  // The last event has only been allowed. It happens on the way to the next one.
  scheduler_.next(thread);
  if (!synchronization_of(step)) pauses_.push_back({trace_.index_of(step), events});
}

void ScheduleFollower::follow(const Step& step) {
  if (!std::ranges::binary_search(steps_, &step)) return;
  ChildThread& thread = scheduler_.thread_of(step);
  if (synchronization_of(step)) {
    synchronize(step, thread);
  } else if (visits_[thread.number].at != step.at) {
    const Event event = seek(step, thread);
    visits_[thread.number] = {step.at, event.kind == Kind::Reach ? event.address : 0};
  }
  if (step.writes() || is_death(step)) visits_[thread.number].writes = true;
  const Step* next = after(step, false);
  if (next && next != after(step, true)) end_turn(step, thread);
  thread.progress.next = trace_.index_of(step) + 1;
}

void ScheduleFollower::finish() {
  if (steps_.empty()) throw CannotRun("the trace has no step that riffle can observe natively.");
  const auto complete = [&](ChildThread& thread) {
    for (int events = 0; events < kMaxEventsOfVisit; ++events) {
      if (!is_within(visits_.at(thread.number), scheduler_.next(thread), true) || !scheduler_.proceed(thread)) return;
    }
  };
  ChildThread& last = scheduler_.thread_of(*steps_.back());
  complete(last);
  for (const auto& [number, visit] : visits_) complete(scheduler_.threads()[number]);
  // It may have been at that place before, with memory that no other thread could reach.
  for (int events = 0; events < kMaxEventsOfVisit && scheduler_.proceed(last); ++events) continue;
}

bool ScheduleFollower::has_aborted() {
  const Step& last = trace_.steps().back();
  const Event event = scheduler_.next(scheduler_.thread_of(last));
  return event.kind == Kind::Signal && matcher_.matches(last, event) && is_at(last.at, event);
}

std::vector<Pause> ScheduleFollower::other_pauses() const {
  std::vector<Pause> others;
  for (const Pause& made : llvm::reverse(pauses_)) {
    for (int events = 1; events < made.events; ++events) others.push_back({made.step, events});
  }
  return others;
}

}  // namespace riffle::native
