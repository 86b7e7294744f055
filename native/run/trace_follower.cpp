#include "native/run/trace_follower.hpp"

#include <algorithm>

#include "native/outcome.hpp"

namespace riffle::native {

using Kind = Event::Kind;

namespace {

/// A thread that needs more is taken to be spinning.
constexpr int kMaxEventsToCoast = 20'000;

}  // namespace

ChildThread* TraceFollower::find(const std::string& name) {
  const auto found =
      std::ranges::find(scheduler_.threads(), name, [](const ChildThread& thread) { return thread.progress.name; });
  return found == scheduler_.threads().end() ? nullptr : &*found;
}

ChildThread& TraceFollower::thread_of(const Step& step) {
  const std::string name = trace_.thread_name(step);
  if (ChildThread* known = find(name)) return *known;
  if (!step.task.empty()) throw Mismatch("nothing has started that thread.");
  return scheduler_.add_thread({name, step.instance});
}

void TraceFollower::finish_all_of(const spec::Handler& handler) {
  for (int instance = 0; instance < trace_.spec().instances(handler); ++instance) {
    const std::string name = trace_.instance(handler, instance);
    ChildThread& thread = find(name) ? *find(name) : scheduler_.add_thread({name, instance});
    if (thread.rounds == 0) begin(thread, handler);
    run_to_next_step(thread);
    const Event last = scheduler_.next(thread);
    if (last.kind == Kind::End) continue;
    scheduler_.check_alive(last);
    throw CannotRun("{} must end first, but {}, which the trace does not show. {}", name, scheduler_.describe(last),
                    kWriteADriver);
  }
}

void TraceFollower::begin(ChildThread& thread, const spec::Handler& handler) {
  for (const int earlier : handler.after) finish_all_of(trace_.spec().handlers[earlier]);
  const auto all = program_.entries.find(handler.name());
  if (all == program_.entries.end() || all->second.empty()) {
    const auto obstacle = program_.no_entry.find(handler.name());
    throw CannotRun("{} cannot be called: {} {}", handler.name(),
                    obstacle == program_.no_entry.end() ? "the sources do not define it." : obstacle->second,
                    kWriteADriver);
  }
  Unknown which{.name = "the function"};
  for (const Entry& entry : all->second) which.type.enumerators[entry.routine] = entry.function;
  which.fallback = all->second.front().routine;
  const std::int64_t routine = scheduler_.choices().value(which, thread.progress);
  scheduler_.perform(thread, which.type.enumerators.contains(routine) ? routine : which.fallback);
  ++thread.rounds;
  thread.round_began = thread.progress.next;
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
  ChildThread& thread = thread_of(step);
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
