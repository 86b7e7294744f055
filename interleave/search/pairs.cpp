#include "interleave/search/pairs.hpp"

#include <algorithm>

namespace riffle::search {

using semantics::bit;
using semantics::ThreadId;
using semantics::ThreadSet;

std::vector<ThreadSet> pairs_of_threads(const semantics::Semantics& semantics, std::span<const Group> like) {
  const int threads = semantics.threads();
  const ThreadSet everyone = ~ThreadSet{0} >> (spec::kMaxThreads - std::max(threads, 1));
  const auto party = [&](ThreadId thread) {
    const ThreadId parent = semantics.identity(thread).parent;
    ThreadSet members = bit(thread) | (parent >= 0 ? bit(parent) : 0);
    for (ThreadId other = 0; other < threads; ++other)
      members |= semantics.identity(other).parent == thread ? bit(other) : 0;
    return members;
  };
  const auto represents_its_group = [&](ThreadId thread, ThreadId partner) {
    return std::ranges::none_of(like, [&](const Group& group) {
      return std::ranges::count(group, thread) != 0 && thread != group[0] &&
             (thread != group[1] || partner != group[0]);
    });
  };
  std::vector<std::pair<int, ThreadSet>> ranked;
  for (ThreadId second = 1; second < threads; ++second) {
    for (ThreadId first = 0; first < second; ++first) {
      const semantics::Identity& one = semantics.identity(first);
      const semantics::Identity& other = semantics.identity(second);
      const ThreadSet members = party(first) | party(second);
      if ((one.parent < 0) == (other.parent < 0) && members != everyone && represents_its_group(first, second) &&
          represents_its_group(second, first))
        ranked.emplace_back(one.instance + one.child + other.instance + other.child, members);
    }
  }
  std::ranges::sort(ranked);
  std::vector<ThreadSet> pairs(ranked.size());
  std::ranges::transform(ranked, pairs.begin(), [](const auto& entry) { return entry.second; });
  return pairs;
}

}  // namespace riffle::search
