#include "interleave/search/pairs.hpp"

#include <algorithm>

#include "interleave/semantics/slot_contents.hpp"

namespace riffle::search {

std::vector<ThreadSet> pairs_of_threads(const semantics::Semantics& semantics, std::span<const Group> like) {
  const int threads = semantics.threads();
  const ThreadSet everyone = ThreadSet::first(threads);
  const auto party = [&](ThreadId thread) {
    const ThreadId parent = semantics.identity(thread).parent;
    ThreadSet members = ThreadSet::of(thread);
    if (parent >= 0) members.insert(parent);
    for (ThreadId other = 0; other < threads; ++other)
      members.insert(other, semantics.identity(other).parent == thread);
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

std::vector<PairOfCalls> pairs_of_calls(semantics::Semantics& semantics) {
  const model::Model& model = semantics.model();
  semantics::Slots& slots = semantics.slots();
  std::vector<semantics::SlotId> calls;
  for (ThreadId thread = 0; thread < semantics.threads(); ++thread) {
    if (semantics.makes_request(thread)) calls.push_back(slots.of(semantics::SlotKey::Kind::Call, thread));
  }
  if (!model.spec.scan_rules || model.spec.pool_repeats || calls.size() != 2) return {};
  std::vector<int> handlers;
  for (int handler = 0; handler < std::ssize(model.handlers); ++handler) {
    if (model.handlers[handler] && model.spec.pooled(model.spec.handlers[handler])) handlers.push_back(handler);
  }
  std::vector<PairOfCalls> pairs;
  const auto add = [&](int first, int second) {
    const auto content = [&](int handler) { return slots.content(semantics::Call{handler}.pack()); };
    pairs.push_back({{first, second}, {{calls[0], content(first)}, {calls[1], content(second)}}});
  };
  // Most functions that check and then act fail beside themselves, and time may not last for all pairs.
  for (const int handler : handlers) add(handler, handler);
  for (std::size_t second = 1; second < handlers.size(); ++second) {
    for (const int first : std::span(handlers).first(second)) add(first, handlers[second]);
  }
  return pairs;
}

std::vector<semantics::Assignments> with_first_calls(semantics::Semantics& semantics, const PairOfCalls& pair) {
  const model::Model& model = semantics.model();
  semantics::Slots& slots = semantics.slots();
  for (ThreadId thread = 0; thread < semantics.threads(); ++thread) {
    if (!semantics.makes_first_call(thread)) continue;
    std::vector<semantics::Assignments> all;
    const auto add = [&](int handler) {
      all.emplace_back(pair.calls)
          .emplace_back(slots.of(semantics::SlotKey::Kind::Call, thread),
                        slots.content(semantics::Call{handler}.pack()));
    };
    add(semantics::Call::kLeftOut);
    for (int handler = 0; handler < std::ssize(model.handlers); ++handler) {
      if (model.handlers[handler] && model.spec.handlers[handler].may_be_first) add(handler);
    }
    return all;
  }
  return {pair.calls};
}

}  // namespace riffle::search
