#include "interleave/repair/lifetimes.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "interleave/model/outline.hpp"

namespace riffle::repair {
namespace {

using Kind = Remedy::Kind;
using Steps = std::span<const Step>;

template <class Test>
const Step* last_of(Steps steps, Test test) {
  const auto backwards = std::views::reverse(steps);
  const auto found = std::ranges::find_if(backwards, test);
  return found == backwards.end() ? nullptr : &*found;
}

bool ends_life(const Step& step) { return step.primitive == Primitive::Free || step.primitive == Primitive::Destroy; }

/// The lines of the handler that do not lie on a way from `from` to `use`.
std::set<Location> lines_beyond(const model::Model& model, int handler, const Location& from, const Location& use) {
  const std::vector<model::Outline::Operation> all = model::outline(model, *model.handlers[handler], true).operations;
  std::set<Location> inside{line_of(use)};
  std::set<std::size_t> leading;
  for (std::size_t before = 1; std::exchange(before, leading.size()) != leading.size();) {
    for (std::size_t index = all.size(); index-- > 0;) {
      const Location line = line_of(all[index].at);
      const auto leads_on = [&](std::size_t next) { return leading.contains(next); };
      if (line == line_of(use) || (line != line_of(from) && std::ranges::any_of(all[index].next, leads_on))) {
        leading.insert(index);
        inside.insert(line);
      }
    }
  }
  std::set<Location> beyond;
  for (const model::Outline::Operation& operation : all) {
    if (!inside.contains(line_of(operation.at)) && line_of(operation.at) != line_of(from))
      beyond.insert(line_of(operation.at));
  }
  return beyond;
}

// `earlier` ends with the last step of another thread than the one that fails.
std::optional<Remedy> longer_section(Kind kind, Steps earlier, const Step& use) {
  const auto is_start = [&](const Step& step) {
    if (step.thread != use.thread) return false;
    if (kind != Kind::OneSection) return step.primitive == Primitive::Unlock;
    const auto overwrites = [&](const Step& later) {
      return later.thread != use.thread && later.writes() && later.location == step.location;
    };
    return step.primitive == Primitive::Read && step.location >= 0 &&
           std::any_of(&step, std::to_address(earlier.end()), overwrites);
  };
  const Step* start = last_of(earlier, is_start);
  if (!start) return std::nullopt;
  Remedy remedy{.kind = kind, .from = start->at, .to = use.at};
  (kind == Kind::OneSection ? remedy.subject : remedy.mutex) = start->cell;
  return remedy;
}

/// The last step at which another thread gave up the last owner of what a shared_ptr had when `thread` read it.
const Step* last_release(Steps earlier, int thread) {
  return last_of(earlier, [&](const Step& release) {
    const auto read_it = [&](const Step& read) {
      return read.thread == thread && read.primitive == Primitive::Read && release.cell == "the owners of " + read.cell;
    };
    return release.thread != thread && release.writes() && release.after == "0" &&
           std::any_of(earlier.data(), &release, read_it);
  });
}

}  // namespace

bool extend(Plan& plan, Kind kind, const model::Model& model, const std::vector<Step>& steps) {
  const Step* use = last_of(steps, [](const Step& step) { return step.primitive == Primitive::Fail; });
  const Step* other = use ? last_of(steps, [&](const Step& step) { return step.thread != use->thread; }) : nullptr;
  if (!other) return false;
  const Steps earlier(steps.data(), other + 1);
  std::optional<Remedy> remedy;
  semantics::Patch patch{.kind = kind, .handler = use->handler};
  if (kind == Kind::Join || kind == Kind::JoinEarlier) {
    const Step* death = last_of(earlier, [&](const Step& step) { return ends_life(step) && step.task.empty(); });
    const Step* spawn = last_of(
        steps, [&](const Step& step) { return step.primitive == Primitive::Spawn && step.peer == use->thread; });
    if (!death || !spawn) return false;
    remedy = {.kind = kind, .from = spawn->at, .to = death->at, .subject = death->cell};
    patch.line = line_of(death->at);
    patch.own_tasks = spawn->thread == death->thread;
  } else if (remedy = longer_section(kind, earlier, *use); remedy) {
    patch.line = line_of(remedy->from);
    patch.beyond = lines_beyond(model, use->handler, remedy->from, use->at);
  }
  if (!remedy) return false;
  if (kind == Kind::CopyOwner) {
    const Step* release = last_release(earlier, use->thread);
    if (!release) return false;
    // The destructor's own deaths follow, up to that of the object.
    for (const Step& step : Steps(release, std::to_address(earlier.end()))) {
      if (step.thread != release->thread || !ends_life(step)) continue;
      patch.deaths.insert(line_of(step.at));
      if (step.at == release->at) break;
    }
  }
  const auto known = std::ranges::find_if(plan.patches, [&](const semantics::Patch& one) {
    return one.line == patch.line && one.handler == patch.handler;
  });
  if (known == plan.patches.end()) {
    plan.patches.push_back(std::move(patch));
  } else {
    const bool more_deaths = !std::ranges::includes(known->deaths, patch.deaths);
    known->deaths.merge(patch.deaths);
    const auto inside = [&](const Location& line) { return !patch.beyond.contains(line); };
    if (std::erase_if(known->beyond, inside) == 0 && !more_deaths) return false;
  }
  if (std::ranges::count(plan.remedies, *remedy) == 0) plan.remedies.push_back(*std::move(remedy));
  return true;
}

}  // namespace riffle::repair
