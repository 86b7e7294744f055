// A thread that lags behind a loop could read any of its rounds, so a history can grow for ever. Widening makes it
// finite: where a value recurs, the writes become a group that has each value once, in no order.
//
// Whoever has reached a group may read any of its writes, as often as it likes, and may write into it. That allows all
// that the writes did, and more. So a search that widens can prove a card, but cannot violate one.
#include <algorithm>
#include <span>

#include "interleave/weak/memory.hpp"

namespace riffle::weak {
namespace {

/// Makes one group of them, which has the place of the first.
std::vector<Write> group_of(std::span<Write> writes) {
  std::map<std::pair<bool, std::uint32_t>, Write> by_value;
  for (const Write& write : writes) {
    Write& member = by_value.try_emplace({write.forgotten, write.value}, write).first->second;
    member.covered = member.covered && write.covered;
    member.released &= write.released;
  }
  std::vector<Write> group;
  for (auto& [value, member] : by_value) {
    Write& added = group.emplace_back(writes[0]);
    added.value = member.value;
    added.covered = member.covered;
    added.forgotten = member.forgotten;
    added.released = std::move(member.released);
    added.grouping = group.size() == 1 ? Grouping::Starts : Grouping::Continues;
  }
  return group;
}

}  // namespace

bool Memory::widen() {
  // These stay exact, since they say what a thread knows or can learn next.
  std::vector<View> current;
  const auto add = [&](const Knowledge& one) { current.insert(current.end(), {one.seen, one.fences.observed}); };
  for_each_part<Knowledge>(threads_, add);
  for_each_part<Knowledge>(carriers_, add);
  for (const auto& [at, history] : histories_) add(history.writes.back().released);

  bool has_widened = false;
  for (auto& [at, history] : histories_) {
    if (history.latest() < 2) continue;
    std::set<std::size_t> ends{history.latest()};
    for (const View& view : current) ends.insert(history.place_of(view));
    std::vector<Write> writes;
    for (std::size_t begin = 0; const std::size_t end : ends) {
      const std::span between(history.writes.data() + begin, end - begin);
      const auto recurs = [&](const Write& write) {
        const auto is_alike = [&](const Write& other) { return !other.forgotten && other.value == write.value; };
        return write.is_grouped() || (!write.forgotten && std::ranges::count_if(between, is_alike) > 1);
      };
      const auto first = std::ranges::find_if(between, recurs);
      const auto last = std::max(first, std::ranges::find_if(between.rbegin(), between.rend(), recurs).base());
      has_widened = has_widened || first != last;
      writes.insert(writes.end(), between.begin(), first);
      std::ranges::move(group_of({first, last}), std::back_inserter(writes));
      writes.insert(writes.end(), last, between.end());
      begin = end;
    }
    writes.push_back(std::move(history.writes.back()));
    history.writes = std::move(writes);
  }
  return has_widened;
}

}  // namespace riffle::weak
