#include "interleave/semantics/executor.hpp"

#include <fmt/core.h>

namespace riffle::semantics {

using model::Domain;
using model::Value;

namespace {

const model::Assumed kSetupGoesOn{"Constructors and initializers",
                                  "The code that runs before the handlers does not {stop} here."};
const model::Wider kMayBeValid{
    "Lifetimes",
    "Either a function with no body is handed this memory, and may not use it, or it is not known whether the "
    "container's change concerns this element."};
// A thread that keeps storing unknowns gets no more anchors, or it would never see a state twice.
const model::Wider kAnchorsInLoop{
    "Unknown values",
    "Readers may disagree on an unknown value that a loop or a worker stores, once it has stored {limit} at that line.",
    2};
const model::Wider kAnchorsAtOnce{
    "Unknown values", "Readers may disagree on the unknown values that one line shares, after the first {limit}.", 32};

}  // namespace

bool Executor::perform() {
  const machine::Operation* operation = action_.operation;
  if (self_.alone && world_.ends_solitude(self_)) {
    give_starting_values();
    self_.alone = false;
    self_.has_company = true;
  }
  return is_patched() ? perform_patched() : finish(operation ? execute_operation(*operation) : start());
}

bool Executor::finish(const Result& answer) {
  const machine::Operation* operation = action_.operation;
  if (answer && operation && !operation->is<op::End>()) {
    if (!action_.setting_up() && !operation->in_loop && !action_.repeats()) move_.progress = true;
    if (!move_.halts) self_.local = world_.machine().advance(self_.local, *answer);
  }
  // Set-up's end tells the weak-memory checks that the handlers come after it.
  if (!action_.before.alone || action_.before.has_company || !operation->is<op::End>())
    tell_monitors(&Monitor::after_operation, answer ? &*answer : nullptr);
  if (!answer) return false;
  if (move_.halts) return !action_.setting_up();
  world_.set_record(action_.thread, action_.state, self_);
  return true;
}

Executor::Result Executor::execute_operation(const machine::Operation& operation) {
  return uses_life(operation) ? execute_checked(operation) : execute_request(operation);
}

Executor::Result Executor::execute_request(const machine::Operation& operation) {
  return std::visit([&](const auto& request) { return execute(request); }, operation.request);
}

Executor::Result Executor::block(ThreadSet waits_for) {
  if (action_.setting_up()) action_.note(kSetupGoesOn.gap("wait"));
  action_.thread_moves.status = ThreadMoves::Status::Blocked;
  action_.thread_moves.waits_for = waits_for;
  return std::nullopt;
}

Executor::Result Executor::cut() {
  action_.thread_moves.status = ThreadMoves::Status::Cut;
  return std::nullopt;
}

// An anchor's slot holds 1 + the domain that the run has narrowed it to, or 0 if it has not.
Domain Executor::values_of(const model::Anchor& anchor) {
  const auto& domains = world_.machine().domains();
  const std::int64_t narrowed = action_.get(anchor.slot).bits;
  const Domain& first = domains[anchor.domain];
  return narrowed == 0 ? first : first.intersect(domains[static_cast<model::DomainId>(narrowed - 1)]);
}

void Executor::narrow(const model::Anchor& anchor, const Domain& values) {
  action_.set(anchor.slot, Value::of(world_.machine().domains().intern(values) + 1));
}

/// Splits a shared unknown with few values into one case for each.
Value Executor::concretize_if_few(const Value& value) {
  if (!value.is(Value::Kind::Anchor)) return value;
  const model::Anchor anchor = value.as_anchor();
  const Domain possible = values_of(anchor);
  if (possible.empty() || !possible.few()) return value;
  const std::vector<std::int64_t> values = possible.values();
  const std::int64_t chosen = values[choices_.pick(values.size())];
  if (values.size() > 1 && anchor.doubtful) action_.doubt();
  narrow(anchor, Domain::only(chosen));
  return Value::of(chosen);
}

/// Goes both ways if either is unknown. Empty if this way contradicts what is known.
std::optional<bool> Executor::equal(const Value& left, const Value& right) {
  if (left.is(Value::Kind::Anchor) && right.is(Value::Kind::Anchor) && left.id == right.id) return true;
  if (!left.symbolic() && !right.symbolic()) return left.same(right);
  const bool same = choices_.pick(2) == 0;
  const Value& unknown = left.known() ? right : left;
  const Value& other = left.known() ? left : right;
  if (!unknown.is(Value::Kind::Anchor) || !other.known()) {
    action_.doubt();
    return same;
  }
  const model::Anchor anchor = unknown.as_anchor();
  const Domain one = Domain::only(other.bits);
  const Domain after = same ? values_of(anchor).intersect(one) : values_of(anchor).without(one);
  if (after.empty()) return std::nullopt;
  if (anchor.doubtful) action_.doubt();
  narrow(anchor, after);
  return same;
}

Executor::Result Executor::execute(const op::Choose& choice) {
  auto& domains = world_.machine().domains();
  model::DomainId left = choice.options[choices_.pick(choice.options.size())];
  if (choice.anchor) {
    const Domain before = values_of(*choice.anchor);
    const Domain after = before.intersect(domains[left]);
    if (after.empty()) return std::nullopt;
    left = domains.intern(after);
    // Another thread has made this choice already.
    if (after == before) return Answer{left};
    narrow(*choice.anchor, after);
  }
  if (choice.doubtful) action_.doubt();
  tell_monitors(&Monitor::after_choice, choice.name, left);
  narrator_.chose(choice, left);
  return Answer{left};
}

Executor::Result Executor::execute(const op::Share&) {
  const model::SiteId site = action_.operation->site;
  const bool recurs = !action_.setting_up() && (action_.operation->in_loop || action_.repeats());
  const std::optional<std::int64_t> ordinal =
      next_ordinal(SlotKind::Anchors, site, (recurs ? kAnchorsInLoop : kAnchorsAtOnce).limit);
  if (!ordinal) return Answer{-1};
  return Answer{slots_.of(SlotKind::Anchor, sharer(), site, *ordinal)};
}

// A key keeps the number that it first gets for the whole search, so the answer is the same in every state.
Executor::Result Executor::execute(const op::SelectKey& select) {
  std::vector<Value>& keys = world_.refinements().known_keys[select.map_kind];
  const std::int64_t index = select.first + (std::ranges::find(keys, select.key) - keys.begin());
  if (index - select.first == std::ssize(keys) && keys.size() < model::kMapCapacity) keys.push_back(select.key);
  if (index >= select.limit) {
    action_.note(machine::kTooManyKeys.gap().needing({.keys = static_cast<int>(index) + 1}),
                 model_.sites[action_.operation->site].criteria);
    action_.doubt();  // two keys that differ now share an entry
  }
  return Answer{std::min(index, select.limit - 1)};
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
  action_.report({failure.memory_error ? Concern::Kind::MemoryError : Concern::Kind::Assertion},
                 fmt::format("At {}, {}.", action_.place().str(), failure.message));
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
