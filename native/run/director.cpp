#include "native/run/director.hpp"

#include <algorithm>

#include "native/outcome.hpp"

namespace riffle::native {

using Kind = Event::Kind;

namespace {

/// A thread that needs more is taken to be spinning.
constexpr int kMaxEventsToCoast = 20'000;

}  // namespace

Actor* Director::find(const std::string& name) {
  const auto found = std::ranges::find(stage_.actors(), name, [](const Actor& actor) { return actor.role.name; });
  return found == stage_.actors().end() ? nullptr : &*found;
}

Actor& Director::actor_of(const Step& step) {
  const std::string name = script_.actor(step);
  if (Actor* known = find(name)) return *known;
  if (!step.task.empty()) throw Mismatch("nothing has started that thread.");
  return stage_.add_actor({name, step.instance});
}

void Director::finish_all_of(const spec::Handler& handler) {
  for (int instance = 0; instance < script_.spec().instances(handler); ++instance) {
    const std::string name = script_.instance(handler, instance);
    Actor& actor = find(name) ? *find(name) : stage_.add_actor({name, instance});
    if (actor.rounds == 0) begin(actor, handler);
    coast(actor);
    const Event last = stage_.next(actor);
    if (last.kind == Kind::End) continue;
    stage_.check_alive(last);
    throw CannotRun("{} must end first, but {}, which the trace does not show. {}", name, stage_.describe(last),
                    kWriteADriver);
  }
}

void Director::begin(Actor& actor, const spec::Handler& handler) {
  for (const int earlier : handler.after) finish_all_of(script_.spec().handlers[earlier]);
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
  const std::int64_t routine = stage_.choices().value(which, actor.role);
  stage_.perform(actor, which.type.enumerators.contains(routine) ? routine : which.fallback);
  ++actor.rounds;
  actor.round_began = actor.role.next;
}

bool Director::is_awaited(const Actor& actor, const Event& event) const {
  const Step* step = cues_.upcoming(actor.role.name, actor.role.next);
  return step && cues_.matches(*step, event);
}

bool Director::would_show(const Event& event) const {
  const bool named_lock = event.kind == Kind::Lock && !stage_.memory().touched_by(event).empty();
  return named_lock || cues_.is_counted(event) || !cues_.cells_written_by(event).empty();
}

bool Director::coast(Actor& actor) {
  const bool was_under_way = !actor.pending;
  int events = 0;
  for (; events < kMaxEventsToCoast; ++events) {
    const Event event = stage_.next(actor);
    if (is_awaited(actor, event) || would_show(event) || !stage_.proceed(actor)) break;
  }
  return was_under_way || events != 0;
}

bool Director::catch_up(Actor& actor) {
  const Event event = stage_.next(actor);
  bool moved = false;
  // Coasting can add threads.
  for (std::size_t index = 0; index < stage_.actors().size(); ++index) {
    Actor& other = stage_.actors()[index];
    const bool joined = event.kind == Kind::Join && event.value == other.number;
    if (&other == &actor || !(joined || other.lags)) continue;
    moved = coast(other) || moved;
    stage_.check_alive(stage_.next(other));
  }
  return moved;
}

void Director::pass(Actor& actor) {
  const Event event = stage_.next(actor);
  stage_.check_alive(event);
  if (cues_.is_counted(event)) throw Mismatch("natively, the thread first {}.", stage_.describe(event));
  std::vector<std::pair<Slot, std::int64_t>> cells;
  for (const Slot& cell : cues_.cells_written_by(event)) cells.emplace_back(cell, stage_.memory().read(cell));
  while (!stage_.proceed(actor)) {
    if (event.kind == Kind::End || event.kind == Kind::Exit)
      throw Mismatch("natively, the thread {} without doing that.", stage_.describe(event));
    if (catch_up(actor)) continue;
    if (event.kind == Kind::Join || (event.value & kTimed) == 0)
      throw Mismatch("natively, the thread is blocked where it {}.", stage_.describe(event));
    stage_.perform(actor, kFail);
    break;
  }
  for (const auto& [cell, before] : cells) {
    if (const std::int64_t after = stage_.memory().read(cell); after != before)
      throw Mismatch("natively, the thread first {}: {} -> {}.", stage_.describe(event), cell.leaf->type.show(before),
                     cell.leaf->type.show(after));
  }
}

Event Director::seek(const Step& step) {
  Actor& actor = actor_of(step);
  const spec::Handler& handler = script_.handler(step);
  const bool repeats =
      step.task.empty() && (handler.repeats || (script_.spec().pooled(handler) && script_.spec().pool_repeats));
  for (;;) {
    const Event event = stage_.next(actor);
    if (cues_.matches(step, event)) return event;
    if (event.kind == Kind::Begin) {
      begin(actor, handler);
    } else if (event.kind == Kind::End && repeats && actor.round_began != actor.role.next) {
      stage_.perform(actor);
    } else {
      pass(actor);
    }
  }
}

bool Director::complete_call(Actor& actor) {
  const std::uint64_t object = stage_.next(actor).address;
  stage_.perform(actor);
  for (;; pass(actor)) {
    const Event event = stage_.next(actor);
    if (event.kind == Kind::Used && event.address == object) return true;
    if (is_awaited(actor, event)) return false;
  }
}

}  // namespace riffle::native
