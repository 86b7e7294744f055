#include "interleave/semantics/executor.hpp"

#include <fmt/core.h>

#include "interleave/semantics/monitors/monitors.hpp"

namespace riffle::semantics {

namespace {

const model::Assumed kSetupGoesOn{"Constructors and initializers",
                                  "The code that runs before the handlers does not {stop} here."};
const model::Wider kMayBeValid{
    "Lifetimes",
    "Either a function with no body is handed this memory, and may not use it, or it is not known whether the "
    "container's change concerns this element."};

}  // namespace

bool Executor::perform() {
  const machine::Operation* operation = action_.operation;
  if (self_.alone && world_.ends_solitude(self_)) {
    give_starting_values();
    self_.alone = false;
    self_.has_company = true;
  }
  if (operation && action_.follows_memory_model()) tell_monitors(&Monitor::before_operation);
  return is_patched() ? perform_patched() : finish(operation ? execute_operation(*operation) : start());
}

bool Executor::finish(const Result& answer) {
  const machine::Operation* operation = action_.operation;
  if (answer && operation && !operation->is<op::End>()) {
    if (!action_.setting_up() && !operation->in_loop && !action_.repeats()) move_.progress = true;
    if (!move_.halts) self_.local = world_.machine().advance(self_.local, *answer);
  }
  if (answer && !move_.halts && action_.follows_memory_model()) {
    for (const MemoryEvent& event : monitors::events_of(action_, *answer)) synchronize(event);
  }
  // Set-up's end tells the weak-memory checks that the handlers come after it.
  if (!action_.before.alone || action_.before.has_company || !operation->is<op::End>())
    tell_monitors(&Monitor::after_operation, answer ? &*answer : nullptr);
  if (!answer) return false;
  if (move_.halts) return !action_.setting_up();
  world_.set_record(action_.thread, action_.state, self_);
  return save_weak_memory();
}

Executor::Result Executor::execute_operation(const machine::Operation& operation) {
  return uses_life(operation) ? execute_checked(operation) : execute_request(operation);
}

Executor::Result Executor::execute_request(const machine::Operation& operation) {
  return action_.follows_memory_model() ? execute_weakly(operation) : execute_plainly(operation);
}

Executor::Result Executor::execute_plainly(const machine::Operation& operation) {
  return std::visit([&](const auto& request) { return execute(request); }, operation.request);
}

Executor::Result Executor::block(const ThreadSet& waits_for) {
  if (action_.setting_up()) action_.note(kSetupGoesOn.gap("wait"));
  action_.thread_moves.status = ThreadMoves::Status::Blocked;
  action_.thread_moves.waits_for = waits_for;
  return std::nullopt;
}

Executor::Result Executor::cut() {
  action_.thread_moves.status = ThreadMoves::Status::Cut;
  return std::nullopt;
}

Executor::Result Executor::execute(const op::Note& note) {
  const model::Gap& gap = note.gap;
  if (gap.effect != model::Gap::Effect::Spoils) {
    action_.note(gap);
    return Answer{};
  }
  // What outside code does during set-up shows in the starting values.
  const bool outside_call = gap.reason == model::Reason::UnknownCall || gap.reason == model::Reason::CellEscapes;
  if (gap.stops || !action_.constructs() || !outside_call) world_.observed().gaps.insert(gap);
  // What follows works on a value that the gap has left wrong.
  if (gap.reason == model::Reason::Unsupported && !gap.stops) action_.doubt();
  return gap.stops ? cut() : Answer{};
}

Executor::Result Executor::execute(const op::Abandon& abandon) {
  if (abandon.assumption) action_.note(*abandon.assumption);
  return cut();
}

Executor::Result Executor::execute(const op::Fail& failure) {
  move_.halts = move_.progress = true;
  if (action_.setting_up()) action_.note(kSetupGoesOn.gap("fail"));
  if (failure.doubtful) action_.note(kMayBeValid.gap());
  narrator_.failed(failure.message);
  std::string message = fmt::format("At {}, {}.", action_.place().str(), failure.message);
  Concern concern{failure.memory_error ? Concern::Kind::MemoryError : Concern::Kind::Assertion};
  if (model_.spec.scan_rules && !action_.setting_up() && !failure.doubtful)
    concern.cause = fmt::format("{} {}", world_.makes_call(action_.thread) ? self_.handler : -1, message);
  action_.report(std::move(concern), std::move(message));
  return Answer{};
}

Executor::Result Executor::execute(const op::Exit&) {
  move_.halts = move_.progress = true;
  if (action_.setting_up()) action_.note(kSetupGoesOn.gap("exit"));
  narrator_.did(Primitive::Exit);
  tell_monitors(&Monitor::before_exit);
  return Answer{};
}

Executor::Result Executor::execute(const op::Round& round) {
  (round.first ? move_.rounds.entered : move_.rounds.continued) |= bit(round.loop % 64);
  return Answer{};
}

}  // namespace riffle::semantics
