#include "interleave/repair/stretches.hpp"

#include <algorithm>
#include <utility>

#include "interleave/model/outline.hpp"
#include "interleave/repair/stale_read.hpp"

namespace riffle::repair {
namespace {

std::vector<Stretch> crossed_locks(const std::vector<Step>& steps) {
  std::vector<Stretch> found;
  for (const Step& blocked : steps) {
    if (blocked.primitive != Primitive::Blocked || !blocked.on_mutex) continue;
    std::vector<Step> held;
    for (const Step& step : steps) {
      if (step.thread == blocked.thread && step.primitive == Primitive::Lock) held.push_back(step);
      if (step.thread == blocked.thread && step.primitive == Primitive::Unlock)
        std::erase_if(held, [&](const Step& lock) { return lock.location == step.location; });
    }
    if (!held.empty()) found.push_back({held.front(), blocked});
  }
  return found.size() > 1 ? found : std::vector<Stretch>();
}

/// Of each call that another has come into: from its first access to its last.
std::vector<Stretch> interrupted_calls(const std::vector<Step>& steps) {
  const auto accesses = [](const Step& step) {
    return step.task.empty() && step.op != 0 && (step.writes() || step.primitive == Primitive::Read);
  };
  std::vector<Stretch> found;
  std::set<int> seen;
  for (auto first = steps.begin(); first != steps.end(); ++first) {
    if (!accesses(*first) || !seen.insert(first->thread).second) continue;
    const auto is_own = [&](const Step& step) { return step.thread == first->thread && accesses(step); };
    const auto end = std::find_if(steps.rbegin(), steps.rend(), is_own).base();
    if (std::none_of(first, end, [&](const Step& step) { return accesses(step) && !is_own(step); })) continue;
    Stretch& stretch = found.emplace_back(Stretch{*first, *std::prev(end)});
    for (const Step& step : std::span(first, end)) {
      if (step.thread == first->thread && step.primitive == Primitive::Lock) stretch.locks.insert(step.cell);
    }
  }
  return found;
}

}  // namespace

std::vector<Stretch> stretches_to_blame(const Concern& concern, const std::vector<Step>& steps) {
  if (concern.kind == Concern::Kind::Deadlock) return crossed_locks(steps);
  if (concern.kind == Concern::Kind::Outcome) return interrupted_calls(steps);
  const std::optional<StaleRead> stale = find_stale_read(steps);
  if (!stale || steps[stale->used_by].thread != steps[stale->read].thread || !steps[stale->used_by].writes()) return {};
  Stretch stretch{steps[stale->read], steps[stale->used_by]};
  for (const Step& step : std::span(steps).subspan(stale->read, stale->used_by - stale->read)) {
    if (step.thread == stretch.from.thread && step.primitive == Primitive::Suspend) stretch.suspends_at = step.at;
    if (step.thread == stretch.from.thread && step.primitive == Primitive::Lock) stretch.locks.insert(step.cell);
  }
  return {stretch};
}

semantics::AtomicStretch spelled_out(const model::Model& model, const Stretch& stretch) {
  using Point = semantics::AtomicStretch::Point;
  const std::vector<model::Outline::Operation> all =
      model::outline(model, *model.handlers[stretch.from.handler]).operations;
  const auto point = [&](std::size_t index) { return Point(model.sites[all[index].site].op, all[index].at); };
  semantics::AtomicStretch result{{stretch.from.op, stretch.from.at}, {stretch.to.op, stretch.to.at}, {}};
  // Backwards from the last, as far as the first.
  result.later.insert(result.last);
  for (std::size_t before = 0; std::exchange(before, result.later.size()) != result.later.size();) {
    for (std::size_t index = all.size(); index-- > 0;) {
      const auto leads_on = [&](std::size_t next) { return result.later.contains(point(next)); };
      if (point(index) != result.first && std::ranges::any_of(all[index].next, leads_on))
        result.later.insert(point(index));
    }
  }
  return result;
}

}  // namespace riffle::repair
