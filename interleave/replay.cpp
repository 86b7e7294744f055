#include "interleave/replay.hpp"

#include <algorithm>

#include "interleave/search/inspector.hpp"
#include "interleave/search/plain_space.hpp"
#include "interleave/search/probe.hpp"
#include "interleave/temporal/witness.hpp"

namespace riffle {
namespace {

using semantics::MemoryModel;
using State = search::PlainSpace::State;
using Move = temporal::RunGraph::Move;

constexpr std::size_t kMaxPoints = 500'000;
constexpr std::uint64_t kStatesForRefinements = 50'000;
constexpr std::uint64_t kEffortForRefinements = 20'000'000;

/// Depth first through the moves that agree with the trace.
class Follower {
 public:
  Follower(semantics::Semantics& semantics, const Concern& concern, std::span<const Step> steps, bool firm = false)
      : semantics_(semantics),
        spec_(semantics.model().spec),
        space_(semantics),
        concern_(concern),
        steps_(steps),
        firm_(firm) {
    for (std::size_t index = 0; index < steps.size(); ++index) {
      if (compared(steps[index])) expected_.push_back(index);
      if (optional(steps[index])) optional_.push_back(index);
    }
    if (concern.kind != Concern::Kind::Property) return;
    const spec::Property::Kind kind = spec_.properties[concern.index].kind;
    if (kind == spec::Property::Kind::Invariant) tests_.invariants = semantics::bit(concern.index);
    if (kind == spec::Property::Kind::Reachable) tests_.goals = semantics::bit(concern.index);
  }

  Replayed run() && {
    for (const semantics::Assignments& initial : semantics_.initial_states()) {
      points_.push_back({space_.apply({}, initial)});
      for (std::vector<std::size_t> open{points_.size() - 1}; !open.empty() && !result_.reproduces;) {
        const std::size_t point = open.back();
        open.pop_back();
        expand(point, open);
      }
    }
    result_.diverges_at = furthest_ < expected_.size() ? expected_[furthest_] : steps_.size();
    return std::move(result_);
  }

 private:
  struct Point {
    State state;
    std::size_t matched = 0;
    std::optional<std::size_t> parent;
    Move move;
    std::optional<std::size_t> read = 0;
  };

  // Whether a read of undeclared state shows depends on what else a search has seen. The memory check declares none.
  bool optional(const Step& step) const {
    const auto declares = [&](const spec::Cell& cell) {
      return cell.kind != spec::Cell::Kind::Calls && (step.cell == cell.name || step.cell.starts_with(cell.name + "["));
    };
    return step.primitive == Primitive::Read && !step.lags &&
           (semantics_.model().checks_memory() || std::ranges::none_of(spec_.cells, declares));
  }

  // Starts, ends and blocked threads follow from the other steps.
  // So do the choices of the memory check, where it depends on the search whether a value is needed at all, and those
  // of an exact machine, which the values that are read and written bear out.
  bool compared(const Step& step) const {
    if (step.primitive == Primitive::Choose && (semantics_.model().checks_memory() || semantics_.machine().exact()))
      return false;
    return step.primitive != Primitive::Start && step.primitive != Primitive::End &&
           step.primitive != Primitive::Blocked && !optional(step);
  }

  /// How many optional steps are matched after the move, while all that came before it were, each in its place. That
  /// way is tried first and kept apart, since a cycle may be fair only with all of them.
  std::optional<std::size_t> follow_closely(const semantics::Move& move, const Point& from) const {
    std::optional<std::size_t> read = from.read;
    std::size_t matched = from.matched;
    for (const Step& step : move.steps) {
      if (!read) break;
      const std::size_t next_read = *read < optional_.size() ? optional_[*read] : steps_.size();
      const std::size_t next_other = matched < expected_.size() ? expected_[matched] : steps_.size();
      const std::size_t next = std::min(next_read, next_other);
      if (next < steps_.size() && same_step(step, steps_[next])) {
        ++(next == next_read ? *read : matched);
      } else if (optional(step) || (compared(step) && step.primitive != Primitive::Choose)) {
        read.reset();
      }
    }
    return read;
  }

  // Handlers that differ only in their arguments have one name.
  bool same_actor(const Step& a, const Step& b) const {
    return a.instance == b.instance && a.task == b.task &&
           (a.handler == b.handler || spec_.handlers[a.handler].name() == spec_.handlers[b.handler].name());
  }

  /// A value that depends on unknowns may be any, until `impose` is asked.
  bool same_step(const Step& a, const Step& b) const {
    const bool exact = semantics_.machine().exact();
    return std::tie(a.primitive, a.cell, a.lags) == std::tie(b.primitive, b.cell, b.lags) && same_actor(a, b) &&
           (a.before == b.before || (exact && a.terms[0])) && (a.after == b.after || (exact && a.terms[1]));
  }

  /// Adds to the path condition that the model's step has the values of the trace's. False if it cannot have them.
  bool impose(const Step& own, const Step& traced, State& state) {
    search::PlainSpace::View view = space_.view(state);
    semantics::WorkingState changed(view);
    for (std::size_t side = 0; semantics_.machine().exact() && side < own.terms.size(); ++side) {
      const auto value = own.terms[side] ? own.type.parse(side == 0 ? traced.before : traced.after) : std::nullopt;
      if (!value) continue;
      // The fact is about a comparison, since an unknown with one value left would from then on be a known key.
      const model::Value equal = semantics_.machine().terms().compare(
          model::Relation::Equal, model::Value::of(*own.terms[side]), model::Value::of(*value));
      if (!semantics_.paths().case_of(equal, true, changed)) return false;
      if (!equal.known()) semantics_.paths().narrow(equal.as_anchor(), model::Domain::only(1), changed);
    }
    state = space_.apply(state, changed.move.writes);
    return true;
  }

  void reach(std::size_t matched) {
    if (matched > furthest_) result_.instead.clear();
    furthest_ = std::max(furthest_, matched);
  }

  /// Makes the move, and gives how many are matched after it. A trace leaves out the choices that nothing came of.
  std::optional<std::size_t> follow(const semantics::Move& move, std::size_t matched, State& state) {
    if (firm_ && std::ranges::any_of(move.steps, &Step::unsolved)) return std::nullopt;
    state = space_.apply(state, move.writes);
    for (const Step& step : move.steps) {
      const Step* wanted = matched < expected_.size() ? &steps_[expected_[matched]] : nullptr;
      if (wanted && same_step(step, *wanted) && impose(step, *wanted, state)) {
        reach(++matched);
      } else if (compared(step) && step.primitive != Primitive::Choose) {
        const auto known = [&](const Step& other) { return same_step(step, other); };
        if (wanted && matched == furthest_ && same_actor(step, *wanted) && std::ranges::none_of(result_.instead, known))
          result_.instead.push_back(step);
        return std::nullopt;
      }
    }
    return matched;
  }

  void expand(std::size_t index, std::vector<std::size_t>& open) {
    if (semantics_.check_budget) semantics_.check_budget();
    const Point point = points_[index];
    result_.reproduces = shows_it(index);
    const std::size_t first = open.size();
    for (semantics::ThreadId thread = 0; !point.move.halts && thread < semantics_.threads(); ++thread) {
      const auto thread_moves = space_.moves_of(point.state, thread, true);
      if (point.matched == furthest_ && furthest_ < expected_.size() && result_.instead.empty() &&
          !thread_moves->waiting.empty() && same_actor(thread_moves->waiting[0], steps_[expected_[furthest_]]))
        result_.instead = thread_moves->waiting;
      for (std::size_t way = 0; way < thread_moves->moves.size(); ++way) {
        const semantics::Move& move = thread_moves->moves[way];
        State next = point.state;
        const std::optional<std::size_t> matched = follow(move, point.matched, next);
        if (!matched || !may_be_needed(move, *matched, point.matched)) continue;
        points_.push_back({std::move(next), *matched, index, Move::of(thread, way, move), follow_closely(move, point)});
        if (points_.size() > kMaxPoints) throw search::OutOfBudget(Bound::MaxStates);
        result_.reproduces = result_.reproduces || closes_a_lasso(points_.size() - 1);
        if (seen_.emplace(points_.back().state, *matched, points_.back().read, move.halts).second)
          open.push_back(points_.size() - 1);
      }
    }
    std::ranges::sort(open.begin() + static_cast<std::ptrdiff_t>(first), open.end(), {}, [&](std::size_t one) {
      return std::tuple(points_[one].read.has_value(), points_[one].matched, points_[one].read, one);
    });
  }

  // A start that shows nothing can wait until its handler's turn comes. The two last steps may race, so both must be
  // next.
  bool may_be_needed(const semantics::Move& move, std::size_t matched, std::size_t before) const {
    if (matched != before || matched == expected_.size() || move.steps.empty()) return true;
    const auto own = [&](const Step& step) { return same_actor(move.steps[0], step); };
    const std::size_t first = matched == 0 ? 0 : expected_[matched - 1] + 1;
    return move.steps[0].primitive != Primitive::Start || move.steps.back().primitive == Primitive::End ||
           spec_.pool == 0 || std::ranges::any_of(steps_.subspan(first, expected_[matched] + 1 - first), own) ||
           own(steps_.back());
  }

  bool shows_it(std::size_t index) {
    if (points_[index].move.halts) return false;
    if (!points_[index].parent && closes_a_lasso(index)) return true;
    for (const search::Finding& finding : search::Inspector(space_, semantics_).inspect(points_[index].state, tests_)) {
      const bool unsolved = finding.when.doubt && finding.when.doubt->reason == model::Reason::Budget;
      if (finding.concern.of_any_cause() != concern_.of_any_cause() || (firm_ && unsolved)) continue;
      State state = points_[index].state;
      std::optional<std::size_t> matched = points_[index].matched;
      for (const search::Pick& pick : finding.last) {
        const auto thread_moves = space_.moves_of(state, pick.thread, true);
        if (!matched || thread_moves->moves.empty()) break;
        matched = pick.move < thread_moves->moves.size() ? follow(thread_moves->moves[pick.move], *matched, state)
                                                         : std::nullopt;
      }
      search::PlainSpace::View view = space_.view(state);
      const std::optional<solver::Fact>& given = finding.when.given;
      if (matched == expected_.size() &&
          (!given ||
           semantics_.machine().solver().check(semantics_.paths().all(view), *given, {}) != solver::Feasible::No))
        return true;
    }
    return false;
  }

  bool closes_a_lasso(std::size_t last) {
    if (concern_.kind != Concern::Kind::Property || !spec_.properties[concern_.index].temporal() ||
        points_[last].matched != expected_.size())
      return false;
    std::vector<std::size_t> path{last};
    while (points_[path.back()].parent) path.push_back(*points_[path.back()].parent);
    std::ranges::reverse(path);
    for (std::size_t entry = 0; entry < path.size(); ++entry) {
      if (points_[path[entry]].state != points_[last].state) continue;
      temporal::Lasso lasso;
      for (std::size_t at = 1; at < path.size(); ++at)
        (at <= entry ? lasso.stem : lasso.cycle).push_back(points_[path[at]].move);
      for (int subject = 0; subject < std::ssize(semantics_.cells().subjects()); ++subject) {
        if (semantics_.cells().subjects()[subject].property == concern_.index &&
            temporal::witness_of(lasso, points_[path[0]].state, subject, semantics_))
          return true;
      }
    }
    return false;
  }

  semantics::Semantics& semantics_;
  const spec::Declarations& spec_;
  search::PlainSpace space_;
  Concern concern_;
  std::span<const Step> steps_;
  bool firm_;                          // no way is taken on which the solver has given up
  std::vector<std::size_t> expected_;  // those that are compared
  std::vector<std::size_t> optional_;
  search::StateTests tests_;
  std::vector<Point> points_;
  std::set<std::tuple<State, std::size_t, std::optional<std::size_t>, bool>> seen_;
  std::size_t furthest_ = 0;
  Replayed result_;
};

void gather_serial_outcomes(semantics::Semantics& semantics) {
  if (!semantics.model().checks_outcomes()) return;
  Exploration unused;
  search::Budget budget{.max_states = kMaxPoints};
  search::gather_serial_outcomes(semantics, {semantics, semantics.initial_states(), unused}, budget, 1);
}

Replayed replay_on(machine::Machine machine, const Concern& concern, std::span<const Step> steps) {
  const bool is_race = concern.kind == Concern::Kind::DataRace || concern.kind == Concern::Kind::Race;
  const semantics::Rules rules{.atomic_steps = concern.kind == Concern::Kind::Binding,
                               .memory = std::ranges::any_of(steps, &Step::lags) ? MemoryModel::Weak
                                         : is_race                               ? MemoryModel::HappensBefore
                                                                                 : MemoryModel::Sequential};
  // A short search first, for the refinements that only other runs show, such as that a cell is touched under no lock.
  semantics::Refinements refinements;
  machine.solver().max_effort = kEffortForRefinements;
  search::probe(machine, refinements, concern, rules, {.max_states = kStatesForRefinements}, 1);
  for (;;) {
    try {
      semantics::Semantics semantics(machine, refinements, rules);
      gather_serial_outcomes(semantics);
      return Follower(semantics, concern, steps).run();
    } catch (const semantics::Restart&) {
      continue;
    }
  }
}

}  // namespace

bool confirms(const model::Model& model, const Concern& concern, const Witness& witness, bool atomic_steps,
              const search::Budget& budget) {
  machine::Machine machine(model, machine::Precision::Exact);
  machine.solver().max_effort = kEffortForRefinements;
  for (semantics::Refinements refinements;;) {
    try {
      semantics::Semantics semantics(
          machine, refinements,
          {.atomic_steps = atomic_steps, .memory = witness.weak ? MemoryModel::Weak : MemoryModel::Sequential});
      semantics.check_budget = budget.guard();
      const auto lacks_keys = [](const model::Gap& gap) { return gap.shortage.keys != 0; };
      return Follower(semantics, concern, witness.steps, /*firm=*/true).run().reproduces &&
             std::ranges::none_of(semantics.observed().gaps, lacks_keys);
    } catch (const semantics::Restart&) {
      continue;
    } catch (const search::OutOfBudget&) {
      return false;
    }
  }
}

// A trace does not say which search found it.
Replayed replay(const model::Model& model, const Concern& concern, std::span<const Step> steps) {
  Replayed first = model.checks_outcomes() ? Replayed() : replay_on(machine::Machine(model), concern, steps);
  if (first.reproduces) return first;
  Replayed second = replay_on(machine::Machine(model, machine::Precision::Exact), concern, steps);
  return second.reproduces || second.diverges_at > first.diverges_at || model.checks_outcomes() ? second : first;
}

}  // namespace riffle
