#include "interleave/semantics/action.hpp"

#include <algorithm>
#include <array>

#include "interleave/model/approximation.hpp"

namespace riffle::semantics {

std::size_t Choices::pick(std::size_t options) {
  if (next_ == picks_.size()) picks_.emplace_back(0, options);
  return picks_[next_++].first;
}

bool Choices::advance() {
  next_ = 0;
  while (!picks_.empty() && ++picks_.back().first == picks_.back().second) picks_.pop_back();
  return !picks_.empty();
}

Action::Action(Semantics& of_world, WorkingState& on_state, ThreadId by_thread, ThreadMoves& into,
               Choices& with_choices, bool narrate)
    : world(of_world),
      model(world.model()),
      slots(world.slots()),
      cells(world.cells()),
      paths(world.paths()),
      state(on_state),
      thread(by_thread),
      thread_moves(into),
      choices(with_choices),
      before(world.record(thread, state)),
      self(before),
      operation(self.phase == Record::Phase::Waiting ? nullptr : &world.machine().pending(self.local)),
      narrator(*this, narrate) {}

std::vector<int> Action::instances_in(const std::vector<SlotId>& data) const {
  std::vector<int> all;
  for (const SlotId slot : data) {
    for (const int index : slots[slot].instances) {
      if (std::ranges::count(all, index) == 0) all.push_back(index);
    }
  }
  return all;
}

bool Action::repeats() const {
  const Identity& who = world.identity(thread);
  if (who.parent >= 0) return false;
  return who.handler == Identity::kPooled ? model.spec.pool_repeats || model.spec.handlers[self.handler].repeats
                                          : model.spec.handlers[who.handler].repeats;
}

void Action::note(model::Gap met, model::Criteria criteria) {
  met.at = place();
  met.criteria = criteria;
  Observations& observed = world.observed();
  switch (met.effect) {
    case model::Gap::Effect::Spoils: observed.gaps.insert(std::move(met)); return;
    case model::Gap::Effect::Assumes: observed.assumptions.insert(model::listed(met)); return;
    case model::Gap::Effect::Doubts:
      doubt();
      if (setting_up()) observed.doubt_of_setup = met.message;
      narrator.guessed(met);
  }
}

std::optional<Action::Decision> Action::decide(const model::Anchor& unknown, std::span<const model::Domain> options) {
  using solver::Feasible;
  std::vector<std::pair<std::size_t, Feasible>> open;
  for (std::size_t option = 0; option < options.size(); ++option) {
    if (const Feasible feasible = paths.allows(unknown, options[option], state); feasible != Feasible::No)
      open.emplace_back(option, feasible);
  }
  if (open.empty()) return std::nullopt;
  const auto [option, feasible] = open[choices.pick(open.size())];
  // A fact that follows from the others is left out, so that more states are equal.
  if (open.size() == 1 &&
      paths.allows(unknown, model::Domain::of_width(64).without(options[option]), state) == Feasible::No)
    return Decision{option, true};
  paths.narrow(unknown, options[option], state);
  if (std::optional<model::Gap> why = PathConditions::doubt_of(feasible)) note(*std::move(why));
  return Decision{option, false};
}

void Action::decide_predicates() {
  for (const model::Anchor& answer : cells.open_answers(state)) {
    const std::array answers{PathConditions::values_meaning(true), PathConditions::values_meaning(false)};
    const std::optional<Decision> decision = decide(answer, answers);
    const bool outside = world.machine().terms().depends_on(model::Value::of(answer), model::Provenance::Outside);
    if (decision && !decision->forced && (answer.doubtful || outside)) doubt();
  }
}

void Action::doubt() {
  state.move.doubtful = true;
  set(slots.of(SlotKey::Kind::Doubt), model::Value::of(1));
}

}  // namespace riffle::semantics
