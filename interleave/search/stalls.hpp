// Which waits are a deadlock under `scan_rules`. One that a further call could end is none, unless its condition is
// already true, or a destructor or a join is stuck.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "interleave/model/approximation.hpp"
#include "interleave/search/wait_condition.hpp"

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
  semantics::Case when;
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

/// For a state in which nobody can make progress.
template <class Space>
std::optional<Stall> find_stall(Space& space, semantics::Semantics& semantics, const typename Space::State& state) {
  auto reader = space.view(state);
  ThreadSet running;
  std::optional<semantics::Case> missed;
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
    if (!semantics.rules().serial && (!missed || missed->doubt)) {
      if (auto when = WaitCondition(space, semantics, state, thread).case_of_truth()) missed = std::move(when);
    }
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
  if (missed)
    return Stall{"A wait goes on although its condition is true: its notification was lost.", running, !holds_up_a_call,
                 *missed};
  if (locks_out_a_task && awaits_a_result)
    return Stall{"A call waits with a lock held, and a thread or task that could end the wait needs that lock.",
                 running};
  return must_end ? std::optional(Stall{"A destructor or a join can never finish.", running, true}) : std::nullopt;
}

}  // namespace riffle::search
