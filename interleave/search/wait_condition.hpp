// Whether the condition that a thread sleeps on is already true: if it woke, it would get out of its loop. That must be
// so whatever outside code then answers, but only for some of the values that the run has chosen before.
#pragma once

#include <algorithm>
#include <map>

#include "interleave/model/approximation.hpp"
#include "interleave/semantics/semantics.hpp"

namespace riffle::search {

inline const model::Wider kTrueForSomeValues{"Scans", "A wait's condition is true only for some unknown values."};

template <class Space>
class WaitCondition {
 public:
  using State = typename Space::State;

  WaitCondition(Space& space, semantics::Semantics& semantics, const State& asleep, semantics::ThreadId thread)
      : space_(space), semantics_(semantics), asleep_(asleep), thread_(thread) {}

  /// Empty if it is false for all values, or the thread is in no loop.
  std::optional<semantics::Case> case_of_truth() && {
    const machine::Operation& wait = *pending_in(asleep_);
    if (!wait.is<machine::op::Sleep>() || !wait.in_loop) return std::nullopt;
    const std::optional<WayOut> way = way_out(asleep_, /*has_asked=*/false);
    if (!way) return std::nullopt;
    if (!way->narrowed) return semantics::Case();
    if (semantics_.machine().exact()) return semantics::Case{facts_added_in(*way->narrowed)};
    // The trace does not show which values those are, so it is for the solver to find them.
    semantics_.observed().guessed = true;
    return semantics::Case{.doubt = kTrueForSomeValues.gap()};
  }

 private:
  using Kind = semantics::SlotKey::Kind;

  struct WayOut {
    std::optional<State> narrowed;  // if only some values allow it: a state that has learned which
  };

  static constexpr std::size_t kMaxStates = 500;

  const machine::Operation* pending_in(const State& state) {
    auto reader = space_.view(state);
    const semantics::Record& record = semantics_.record(thread_, reader);
    return record.phase == semantics::Record::Phase::Running ? &semantics_.machine().pending(record.local) : nullptr;
  }

  semantics::Assignments changes(const State& from, const semantics::Move& move, Kind kind) {
    auto before = space_.view(from);
    semantics::Assignments changed = move.writes;
    std::erase_if(changed, [&](const auto& write) {
      return semantics_.slots()[write.first].key.kind != kind || before.get(write.first) == write.second;
    });
    return changed;
  }

  // The moves fall into cases by what they learn of earlier unknowns, and one case must get out. Once the thread
  // `has_asked` for a new unknown, a case could be about that, so all moves are one case.
  std::optional<WayOut> way_out(const State& from, bool has_asked) {
    const auto [known, is_new] = ways_.try_emplace(from, WayOut());
    if (!is_new) return known->second;
    const auto thread_moves = space_.moves_of(from, thread_);
    const std::vector<semantics::Move>& moves = thread_moves->moves;
    has_asked = has_asked || std::ranges::any_of(moves, [&](const semantics::Move& move) {
                  return !changes(from, move, Kind::Anchors).empty() || !changes(from, move, Kind::Clock).empty();
                });
    std::map<semantics::Assignments, std::vector<std::size_t>> cases;
    for (std::size_t index = 0; index < moves.size() && ways_.size() <= kMaxStates; ++index) {
      if (!moves[index].spurious || from == asleep_)
        cases[has_asked ? semantics::Assignments() : changes(from, moves[index], Kind::Anchor)].push_back(index);
    }
    std::optional<WayOut> narrow;
    std::size_t wide = 0;
    for (const auto& [learned, indices] : cases) {
      const std::optional<WayOut> way = way_out_by_all(from, *thread_moves, indices, has_asked);
      if (way && !way->narrowed) ++wide;
      if (way && !narrow && !moves[indices[0]].halts)
        narrow = {way->narrowed.value_or(space_.after(from, *thread_moves, indices[0]))};
    }
    return known->second = wide != 0 && wide == cases.size() ? WayOut() : narrow;
  }

  std::optional<WayOut> way_out_by_all(const State& from, const auto& thread_moves,
                                       std::span<const std::size_t> indices, bool has_asked) {
    WayOut all;
    for (const std::size_t index : indices) {
      const semantics::Move& move = thread_moves.moves[index];
      if (move.halts || !changes(from, move, Kind::Data).empty()) continue;
      const State next = space_.after(from, thread_moves, index);
      const machine::Operation* pending = pending_in(next);
      if (!pending) continue;
      const std::optional<WayOut> way = pending->is<machine::op::Sleep>() ? std::nullopt : way_out(next, has_asked);
      // Two moves might need values that exclude each other.
      if (!way || (way->narrowed && all.narrowed)) return std::nullopt;
      if (way->narrowed) all = *way;
    }
    return all;
  }

  /// All in one.
  std::optional<solver::Fact> facts_added_in(const State& later) {
    solver::Terms& terms = semantics_.machine().terms();
    auto before = space_.view(asleep_);
    auto after = space_.view(later);
    const auto known = semantics_.paths().all(before);
    model::Value all = model::Value::of(1);
    for (const solver::Fact& fact : semantics_.paths().all(after)) {
      if (std::ranges::count(known, fact) != 0) continue;
      const model::Anchor anchor{.term = fact.term, .domain = terms.intern(terms.range(fact.term))};
      const model::Value holds = terms.within(model::Value::of(anchor), terms.domain(fact.values));
      all = all.known() ? holds : terms.compute(model::Arithmetic::And, all, holds, 64);
    }
    if (all.known()) return std::nullopt;
    return solver::Fact{all.id, terms.intern(semantics::PathConditions::values_meaning(true))};
  }

  Space& space_;
  semantics::Semantics& semantics_;
  const State& asleep_;
  semantics::ThreadId thread_;
  std::map<State, std::optional<WayOut>> ways_;
};

}  // namespace riffle::search
