// Which waits are a deadlock under `scan_rules`. One that a further call could end is none, unless its condition is
// already true, or a destructor or a join is stuck.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "interleave/model/approximation.hpp"
#include "interleave/semantics/semantics.hpp"

namespace riffle::search {

inline const model::Narrower kIdleStatesInScan{
    "Scans", model::Reason::Budget,
    "Its loops go through more than {limit} states without progress, so riffle cannot tell whether they end. Settle "
    "what they read with riffle::returns.",
    2'000};

struct Stall {
  const char* message = "";
  ThreadSet stuck;
  bool excusable = false;
};

/// For a search among states without progress. Once one has been too large, the cards are lost, so later ones stop
/// soon.
inline bool gives_up_on_idling(semantics::Semantics& semantics, std::size_t states) {
  constexpr std::size_t kStatesOnceLost = 32;
  if (!semantics.model().spec.scan_rules || states < kStatesOnceLost) return false;
  static const model::Gap kGap = kIdleStatesInScan.gap();
  if (std::cmp_greater(states, kIdleStatesInScan.limit)) semantics.observed().gaps.insert(kGap);
  return semantics.observed().gaps.contains(kGap);
}

/// Tells deadlocks apart by where their threads wait.
inline std::string cause_of_wait(semantics::Semantics& semantics, semantics::Reader& state, ThreadSet stuck,
                                 bool excusable) {
  std::set<std::string> places;
  for (const semantics::ThreadId thread : stuck)
    places.insert(
        semantics.model().sites[semantics.machine().pending(semantics.record(thread, state).local).at].at.str());
  return fmt::format("{} {}", fmt::join(places, " "), excusable);
}

/// Whether a thread that sleeps in a loop would get out if it woke: on no way on does it come back to that wait with
/// all as it was.
template <class Space>
bool is_condition_true(Space& space, semantics::Semantics& semantics, const typename Space::State& asleep,
                       semantics::ThreadId thread) {
  constexpr std::size_t kMaxStates = 500;
  const auto pending_in = [&](const typename Space::State& state) -> const machine::Operation* {
    auto reader = space.view(state);
    const semantics::Record& record = semantics.record(thread, reader);
    return record.phase == semantics::Record::Phase::Running ? &semantics.machine().pending(record.local) : nullptr;
  };
  const machine::Operation& wait = *pending_in(asleep);
  if (!wait.is<machine::op::Sleep>() || !wait.in_loop) return false;
  std::set<typename Space::State> seen{asleep};
  for (std::vector<typename Space::State> open(1, asleep); !open.empty();) {
    const typename Space::State from = std::move(open.back());
    open.pop_back();
    const auto thread_moves = space.moves_of(from, thread);
    if (thread_moves->moves.empty() || seen.size() > kMaxStates) return false;
    auto before = space.view(from);
    for (std::size_t index = 0; index < thread_moves->moves.size(); ++index) {
      const semantics::Move& move = thread_moves->moves[index];
      const bool acts = std::ranges::any_of(move.writes, [&](const auto& write) {
        return semantics.slots()[write.first].key.kind == semantics::SlotKey::Kind::Data &&
               before.get(write.first) != write.second;
      });
      if (move.halts || acts || (move.spurious && from != asleep)) continue;
      typename Space::State next = space.after(from, *thread_moves, index);
      const machine::Operation* pending = pending_in(next);
      if (pending && pending->is<machine::op::Sleep>()) return false;
      if (pending && seen.insert(next).second) open.push_back(std::move(next));
    }
  }
  return true;
}

/// For a state in which nobody can make progress.
template <class Space>
std::optional<Stall> find_stall(Space& space, semantics::Semantics& semantics, const typename Space::State& state) {
  auto reader = space.view(state);
  ThreadSet running;
  ThreadSet missed;
  bool holds_up_a_call = false;
  bool must_end = false;
  bool locks_out_a_task = false;
  bool awaits_a_result = false;
  for (semantics::ThreadId thread = 0; thread < semantics.threads(); ++thread) {
    const semantics::Record& record = semantics.record(thread, reader);
    if (record.phase != semantics::Record::Phase::Running) continue;
    const machine::Operation& pending = semantics.machine().pending(record.local);
    if (pending.may_idle) continue;
    running.insert(thread);
    // A call that waits while another runs has not come before that one, so this is never misuse.
    if (!semantics.rules().serial && is_condition_true(space, semantics, state, thread)) missed.insert(thread);
    if (!semantics.makes_call(thread)) {
      locks_out_a_task = locks_out_a_task || pending.is<machine::op::Lock>();
      continue;
    }
    holds_up_a_call = true;
    awaits_a_result =
        awaits_a_result || (!record.locks.empty() && !pending.is<machine::op::Lock, machine::op::Sleep>());
    must_end = must_end || pending.is<machine::op::Join, machine::op::JoinTasks>() ||
               semantics.model().spec.handlers[record.handler].is_destructor();
  }
  if (!missed.empty())
    return Stall{"A wait goes on although its condition is true: its notification was lost.", running,
                 !holds_up_a_call};
  if (locks_out_a_task && awaits_a_result)
    return Stall{"A call waits with a lock held, and a thread or task that could end the wait needs that lock.",
                 running};
  return must_end ? std::optional(Stall{"A destructor or a join can never finish.", running, true}) : std::nullopt;
}

}  // namespace riffle::search
