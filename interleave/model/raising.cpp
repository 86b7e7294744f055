#include "interleave/model/raising.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace riffle::model {

std::optional<Raised> raise_counts(const Model& model, const std::set<Gap>& gaps) {
  const auto is_out_of_reach = [](const Gap& gap) {
    return std::max(gap.shortage.objects, gap.shortage.keys) > kMaxRaised;
  };
  // No card that depends on these can be decided by raising a count.
  Criteria lost = kKept;
  for (const Gap& gap : gaps) lost |= is_out_of_reach(gap) ? gap.criteria : 0;
  Raised raised = model.raised;
  for (const Gap& gap : gaps) {
    if (is_out_of_reach(gap) || (lost & kScheduling) != 0 || (gap.criteria & ~lost) == 0) continue;
    if (!model.spec.counts_keys()) raised.keys = std::max(raised.keys, gap.shortage.keys);
    if (gap.shortage.objects == 0 || !model.populations.contains(gap.subject.name)) continue;
    int& objects = raised.objects[gap.subject.name];
    objects = std::max(objects, gap.shortage.objects);
  }
  return raised != model.raised ? std::optional(raised) : std::nullopt;
}

std::string describe(const Raised& raised) {
  std::vector<std::string> parts;
  for (const auto& [name, count] : raised.objects) parts.push_back(fmt::format("{} {}", count, name));
  if (raised.keys > 1) parts.push_back(fmt::format("{} keys", raised.keys));
  return fmt::format("{}", fmt::join(parts, " and "));
}

}  // namespace riffle::model
