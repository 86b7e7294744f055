#include "verdicts/story.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace riffle::verdicts {

std::vector<Step> essential_steps(const std::vector<Step>& steps) {
  std::vector<Step> kept;
  std::set<int> acting;
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    if (step->primitive != Primitive::Choose) acting.insert(step->thread);
    if (step->primitive != Primitive::Start && step->primitive != Primitive::End && acting.contains(step->thread))
      kept.push_back(*step);
  }
  std::ranges::reverse(kept);
  return kept;
}

namespace {

bool reads(const Step& step) { return step.primitive == Primitive::Read && !step.before.empty(); }

std::string overtaken_read(const Report& report, const std::vector<Step>& steps, bool last_read_only) {
  for (auto use = steps.rbegin(); use != steps.rend(); ++use) {
    if (!use->writes() || !use->declared) continue;
    std::set<std::int64_t> read_again;
    for (auto read = use + 1; read != steps.rend(); ++read) {
      if (read->thread != use->thread || !reads(*read) || (last_read_only && !read_again.insert(read->location).second))
        continue;
      const auto change = std::find_if(use + 1, read, [&](const Step& step) {
        return step.thread != use->thread && step.writes() && step.location == read->location;
      });
      if (change == read) continue;
      return fmt::format("{} read {} as {} at {}; {} then {} {} at {}; the {} at {} still acted on the old value. ",
                         report.label(*read), read->cell, read->before, read->at.str(), report.label(*change),
                         change->after == read->before ? "wrote it again as" : "changed it to", change->after,
                         change->at.str(), use->primitive == Primitive::Call ? "call" : "write", use->at.str());
    }
  }
  return {};
}

}  // namespace

std::string stale_read_story(const Report& report, const std::vector<Step>& steps) {
  // The read that decided may be an earlier one, as before a `--count` that reads again.
  for (const bool last_read_only : {true, false}) {
    if (std::string story = overtaken_read(report, steps, last_read_only); !story.empty()) return story;
  }
  // Otherwise two handlers both read before either wrote.
  for (auto second = steps.rbegin(); second != steps.rend(); ++second) {
    if (!reads(*second)) continue;
    for (auto first = second + 1; first != steps.rend(); ++first) {
      if (!reads(*first) || first->thread == second->thread || first->location != second->location ||
          first->before != second->before)
        continue;
      return fmt::format("{} read {} as {} at {}, and before it had acted on that, so did {} at {}. ",
                         report.label(*first), first->cell, first->before, first->at.str(), report.label(*second),
                         second->at.str());
    }
  }
  return {};
}

}  // namespace riffle::verdicts
