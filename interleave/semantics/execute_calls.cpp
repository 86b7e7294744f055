// Which handler a thread starts, and when.
#include <algorithm>
#include <ranges>

#include "interleave/semantics/executor.hpp"

namespace riffle::semantics {

using model::Reason;
using model::Value;

namespace {

const model::Narrower kThreadLocalStates{"Threads", Reason::Unsupported,
                                         "A worker's thread_local variables take more than {limit} values from one "
                                         "request to the next. Use requests instead of workers.",
                                         8};

}  // namespace

// A handler of a pool may still come for as long as any request has not ended.
bool Executor::has_finished(int handler) {
  const spec::Declarations& spec = model_.spec;
  if (handler == Identity::kFirstCall) return action_.get(slots_.of(SlotKind::Finished, handler)).bits != 0;
  if (!model_.handlers[handler]) return true;
  const bool pooled = spec.pooled(spec.handlers[handler]);
  return action_.get(slots_.of(SlotKind::Finished, pooled ? Identity::kPooled : handler)).bits ==
         (pooled ? spec.pool : spec.instances(spec.handlers[handler]));
}

std::optional<int> Executor::awaited_as() const {
  const bool is_first = world_.makes_first_call(action_.thread);
  const int handler = is_first ? Identity::kFirstCall : world_.identity(action_.thread).handler;
  const auto awaited = [&](int other) {
    return world_.is_awaited(other) &&
           (handler == Identity::kPooled ? model_.spec.pooled(model_.spec.handlers[other]) : other == handler);
  };
  if (!is_first && std::ranges::none_of(std::views::iota(0, static_cast<int>(model_.handlers.size())), awaited))
    return std::nullopt;
  return handler;
}

void Executor::count_as_finished(int change) {
  const std::optional<int> handler = awaited_as();
  if (!handler) return;
  const SlotId finished = slots_.of(SlotKind::Finished, *handler);
  action_.set(finished, Value::of(action_.get(finished).bits + change));
}

std::vector<int> Executor::handlers_to_start() {
  const Identity& who = world_.identity(action_.thread);
  const bool is_first = world_.makes_first_call(action_.thread);
  std::vector<int> handlers;
  // A call that writes nothing in a run need not be in the serial run that it is compared with.
  if (is_first || (model_.checks_outcomes() && world_.rules().serial)) handlers.push_back(Call::kLeftOut);
  for (int index = 0; index < std::ssize(model_.handlers); ++index) {
    const spec::Handler& handler = model_.spec.handlers[index];
    const bool mine = who.handler != Identity::kPooled ? who.handler == index
                      : is_first                       ? handler.may_be_first
                                                       : model_.spec.pooled(handler);
    if (mine && model_.handlers[index]) handlers.push_back(index);
  }
  return handlers;
}

// Requests are alike, so their handlers are taken in one order only. And calls that are each one atomic step make a
// serial run in any case.
bool Executor::fits_other_requests(int handler) {
  if (!model_.spec.scan_rules || !world_.makes_request(action_.thread)) return true;
  bool may_split = !model_.checks_outcomes() || world_.rules().serial || model_.splits[handler];
  for (ThreadId other = 0; other < world_.threads(); ++other) {
    if (other == action_.thread || !world_.makes_call(other) || world_.makes_first_call(other)) continue;
    const int theirs = Call::unpack(action_.get(slots_.of(SlotKind::Call, other))).handler;
    const bool is_request = world_.makes_request(other);
    if (is_request && theirs >= 0 && (other < action_.thread ? theirs > handler : theirs < handler)) return false;
    may_split = may_split || theirs < 0 || model_.splits[theirs];
  }
  return may_split;
}

bool Executor::is_another_call_under_way() {
  return std::ranges::any_of(std::views::iota(0, world_.threads()), [&](ThreadId other) {
    if (!world_.makes_call(other)) return false;
    const Record& record = world_.record(other, action_.state);
    return record.phase == Record::Phase::Running &&
           !world_.machine().pending(record.local).is<op::Sleep, op::Await, op::Join, op::JoinTasks>();
  });
}

bool Executor::all_requests_wait() {
  const std::int64_t crowded = action_.get(slots_.of(SlotKind::Crowded)).bits;
  return crowded != 0 && !world_.crowd().meets(~action_.threads_in(static_cast<SlotId>(crowded - 1)));
}

Executor::Result Executor::leave_call_out() {
  count_as_finished();
  self_ = {};
  move_.progress = true;
  return Answer{};
}

Executor::Result Executor::start() {
  const Identity& who = world_.identity(action_.thread);
  if (world_.makes_request(action_.thread) && model_.spec.has_first_call() && !has_finished(Identity::kFirstCall))
    return block();
  if (world_.makes_late_call(action_.thread)) {
    if (!all_requests_wait()) return block();
    // What waits for the requests then waits for this call too.
    count_as_finished(-1);
  }
  if (world_.rules().serial && is_another_call_under_way()) return block();
  const std::vector<int> handlers = handlers_to_start();
  const int chosen = handlers[choices_.pick(handlers.size())];
  if (world_.records_calls()) action_.set(slots_.of(SlotKind::Call, action_.thread), Call{chosen}.pack());
  // Except for outcomes, it makes no difference from here on which call came first.
  for (ThreadId other = 0; world_.records_calls() && other < world_.threads(); ++other) {
    if (world_.makes_first_call(other) && world_.makes_request(action_.thread) && !model_.checks_outcomes())
      action_.set(slots_.of(SlotKind::Call, other), {});
  }
  if (chosen == Call::kLeftOut)
    return model_.constructors && !has_finished(*model_.constructors) ? block() : leave_call_out();
  if (!fits_other_requests(chosen)) return std::nullopt;
  self_.handler = chosen;
  const spec::Handler& handler = model_.spec.handlers[chosen];
  for (const int index : handler.after) {
    const spec::Handler& earlier = model_.spec.handlers[index];
    if (has_finished(index)) continue;
    // A request of a pool can be another handler instead.
    if (handlers.size() != 1 && index != model_.constructors) return std::nullopt;
    narrator_.blocked_on_handler(earlier);
    return block();
  }
  if (std::ssize(self_.earlier) > kThreadLocalStates.limit) {
    world_.observed().gaps.insert(kThreadLocalStates.gap_at(handler.at, model::kEverything));
    return cut();
  }
  const std::int64_t instance = who.instance;
  self_.phase = Record::Phase::Running;
  self_.local = world_.machine().start(chosen, *model_.handlers[chosen], std::span(&instance, 1),
                                       self_.earlier.empty() ? std::nullopt : std::optional(self_.earlier.back()));
  move_.progress = !action_.repeats();
  narrator_.did(Primitive::Start);
  return Answer{};
}

}  // namespace riffle::semantics
