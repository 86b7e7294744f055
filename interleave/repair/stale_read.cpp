#include "interleave/repair/stale_read.hpp"

#include <algorithm>

namespace riffle::repair {
namespace {

bool reads(const Step& step) { return step.primitive == Primitive::Read && !step.before.empty(); }

std::size_t place_of(const std::vector<Step>& steps, const Step& step) { return &step - steps.data(); }

std::optional<StaleRead> overtaken_read(const std::vector<Step>& steps, bool last_read_only) {
  for (auto use = steps.rbegin(); use != steps.rend(); ++use) {
    if (!use->writes() || !use->declared) continue;
    std::set<std::int64_t> read_again;
    for (auto read = use + 1; read != steps.rend(); ++read) {
      if (read->thread != use->thread || !reads(*read) || (last_read_only && !read_again.insert(read->location).second))
        continue;
      const auto change = std::find_if(use + 1, read, [&](const Step& step) {
        return step.thread != use->thread && step.writes() && step.location == read->location;
      });
      if (change != read) return StaleRead{place_of(steps, *read), place_of(steps, *change), place_of(steps, *use)};
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<StaleRead> find_stale_read(const std::vector<Step>& steps) {
  // The read that decided may be an earlier one, as before a `--count` that reads again.
  for (const bool last_read_only : {true, false}) {
    if (const std::optional<StaleRead> found = overtaken_read(steps, last_read_only)) return found;
  }
  // Otherwise two handlers both read before either wrote.
  for (auto second = steps.rbegin(); second != steps.rend(); ++second) {
    if (!reads(*second)) continue;
    for (auto first = second + 1; first != steps.rend(); ++first) {
      if (!reads(*first) || first->thread == second->thread || first->location != second->location ||
          first->before != second->before)
        continue;
      const auto use = std::find_if(steps.rbegin(), first,
                                    [&](const Step& step) { return step.thread == first->thread && step.writes(); });
      return StaleRead{place_of(steps, *first), place_of(steps, *second),
                       place_of(steps, use != first ? *use : steps.back())};
    }
  }
  return std::nullopt;
}

std::optional<StaleRead> find_overtaken_access(const std::vector<Step>& steps) {
  const auto accesses = [](const Step& step) {
    return step.task.empty() && step.location >= 0 && (step.writes() || step.primitive == Primitive::Read);
  };
  std::optional<StaleRead> found;
  for (auto access = steps.begin(); access != steps.end(); ++access) {
    if (!accesses(*access)) continue;
    const auto goes_on = [&](const Step& step) {
      return step.thread == access->thread && accesses(step) && (step.writes() || step.location == access->location);
    };
    const auto next = std::find_if(access + 1, steps.end(), goes_on);
    const auto change = std::find_if(access + 1, next, [&](const Step& step) {
      return step.thread != access->thread && accesses(step) && step.writes() && step.location == access->location;
    });
    if (next == steps.end() || change == next) continue;
    const StaleRead stale{place_of(steps, *access), place_of(steps, *change), place_of(steps, *next)};
    // A read says more than a write that is overwritten.
    if (!access->writes()) return stale;
    if (!found) found = stale;
  }
  return found;
}

}  // namespace riffle::repair
