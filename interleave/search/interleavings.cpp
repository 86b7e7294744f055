#include "interleave/search/interleavings.hpp"

#include <cmath>

namespace riffle::search {

// In topological order; a state that never comes up lies on or after a cycle.
std::optional<double> count_interleavings(const Sweep& sweep, const SearchContext& context) {
  const StateTable& table = sweep.states();
  std::vector<std::vector<StateId>> successors(table.size());
  std::vector<std::size_t> waiting(table.size());
  std::vector<double> endings(table.size());
  for (std::size_t index = 0; index < table.size(); ++index) {
    const PackedSpace::State state(table[index], table[index] + table.words());
    for (int thread = 0; thread < context.semantics.threads(); ++thread) {
      const MemoEntry& memo = *context.space.moves_of(state, thread);
      for (std::size_t move = 0; move < memo.moves.size(); ++move) {
        if (memo.moves[move].halts) {
          ++endings[index];
          continue;
        }
        table.find(context.space.after(state, memo, move), &successors[index].emplace_back());
        ++waiting[successors[index].back()];
      }
    }
    if (successors[index].empty()) endings[index] = std::max(endings[index], 1.0);
  }
  std::vector<double> paths(table.size());
  std::vector<std::size_t> order;
  for (std::size_t index = 0; index < sweep.starts(); ++index) {
    paths[index] = 1;
    if (waiting[index] == 0) order.push_back(index);
  }
  double total = 0;
  for (std::size_t done = 0; done < order.size(); ++done) {
    const std::size_t index = order[done];
    total += paths[index] * endings[index];
    for (const StateId target : successors[index]) {
      paths[target] += paths[index];
      if (--waiting[target] == 0) order.push_back(target);
    }
  }
  return order.size() == table.size() && std::isfinite(total) ? std::optional(total) : std::nullopt;
}

}  // namespace riffle::search
