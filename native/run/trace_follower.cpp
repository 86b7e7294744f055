#include "native/run/trace_follower.hpp"

#include <algorithm>

#include "native/outcome.hpp"

namespace riffle::native {

using Kind = Event::Kind;

namespace {

/// A thread that needs more is taken to be spinning.
constexpr int kMaxEventsToCoast = 20'000;

}  // namespace

void TraceFollower::finish_all_of(const spec::Handler& handler) {
  if (Trace::is_set_up(handler)) return scheduler_.finish_set_up();
  for (int instance = 0; instance < trace_.spec().instances(handler); ++instance) {
    ChildThread& thread = scheduler_.thread_of(handler, instance);
    if (thread.rounds == 0) begin(thread, handler);
    run_to_next_step(thread);
    const Event last = scheduler_.next(thread);
    if (last.kind == Kind::End) continue;
    scheduler_.check_alive(last);
    throw CannotRun("{} must end first, but {}, which the trace does not show. {}", thread.progress.name,
                    scheduler_.describe(last), kWriteADriver);
  }
}

void TraceFollower::begin(ChildThread& thread, const spec::Handler& handler) {
  for (const int earlier : handler.after) finish_all_of(trace_.spec().handlers[earlier]);
  scheduler_.begin(thread, handler);
}

bool TraceFollower::is_awaited(const ChildThread& thread, const Event& event) const {
  const Step* step = matcher_.upcoming(thread.progress.name, thread.progress.next);
  return step && matcher_.matches(*step, event);
}

bool TraceFollower::would_show(const Event& event) const {
  const bool named_lock = event.kind == Kind::Lock && !scheduler_.memory().touched_by(event).empty();
  return named_lock || matcher_.is_counted(event) || !matcher_.cells_written_by(event).empty();
}

bool TraceFollower::run_to_next_step(ChildThread& thread) {
  const bool was_under_way = !thread.pending;
  int events = 0;
  for (; events < kMaxEventsToCoast; ++events) {
    const Event event = scheduler_.next(thread);
    if (is_awaited(thread, event) || would_show(event) || !scheduler_.proceed(thread)) break;
  }
  return was_under_way || events != 0;
}

bool TraceFollower::catch_up(ChildThread& thread) {
  const Event event = scheduler_.next(thread);
  bool moved = false;
  // By index, since running a thread can add others.
  for (std::size_t index = 0; index < scheduler_.threads().size(); ++index) {
    ChildThread& other = scheduler_.threads()[index];
    const bool joined = event.kind == Kind::Join && event.value == other.number;
    if (&other == &thread || !(joined || other.lags)) continue;
    moved = run_to_next_step(other) || moved;
    scheduler_.check_alive(scheduler_.next(other));
  }
  return moved;
}

void TraceFollower::pass(ChildThread& thread) {
  const Event event = scheduler_.next(thread);
  scheduler_.check_alive(event);
  // A trace leaves out most of what constructors do.
  if (scheduler_.is_setting_up(thread) && scheduler_.proceed(thread)) return;
  if (matcher_.is_counted(event)) throw Mismatch("natively, the thread first {}.", scheduler_.describe(event));
  std::vector<std::pair<Slot, std::int64_t>> cells;
  for (const Slot& cell : matcher_.cells_written_by(event)) cells.emplace_back(cell, scheduler_.memory().read(cell));
  while (!scheduler_.proceed(thread)) {
    if (event.kind == Kind::End || event.kind == Kind::Exit)
      throw Mismatch("natively, the thread {} without doing that.", scheduler_.describe(event));
    if (catch_up(thread)) continue;
    if (event.kind == Kind::Join || (event.value & kTimed) == 0)
      throw Mismatch("natively, the thread is blocked where it {}.", scheduler_.describe(event));
    scheduler_.perform(thread, kFail);
    break;
  }
  for (const auto& [cell, before] : cells) {
    if (const std::int64_t after = scheduler_.memory().read(cell); after != before)
      throw Mismatch("natively, the thread first {}: {} -> {}.", scheduler_.describe(event),
                     cell.member->type.show(before), cell.member->type.show(after));
  }
}

Event TraceFollower::seek(const Step& step) {
  ChildThread& thread = scheduler_.thread_of(step);
  const spec::Handler& handler = trace_.handler(step);
  const bool repeats =
      step.task.empty() && (handler.repeats || (trace_.spec().pooled(handler) && trace_.spec().pool_repeats));
  for (;;) {
    const Event event = scheduler_.next(thread);
    if (matcher_.matches(step, event)) return event;
    if (event.kind == Kind::Begin) {
      begin(thread, handler);
    } else if (event.kind == Kind::End && repeats && thread.round_began != thread.progress.next) {
      scheduler_.perform(thread);
    } else {
      pass(thread);
    }
  }
}

bool TraceFollower::complete_call(ChildThread& thread) {
  const std::uint64_t object = scheduler_.next(thread).address;
  scheduler_.perform(thread);
  for (;; pass(thread)) {
    const Event event = scheduler_.next(thread);
    if (event.kind == Kind::Used && event.address == object) return true;
    if (is_awaited(thread, event)) return false;
  }
}

}  // namespace riffle::native
