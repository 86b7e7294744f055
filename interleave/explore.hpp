// Model in, Findings out.
#pragma once

#include "interleave/findings.hpp"
#include "interleave/search/budget.hpp"
#include "interleave/search/graph_options.hpp"

namespace riffle {

enum class Backend : std::uint8_t { Graph, Enumerate };

struct SearchOptions {
  Backend backend = Backend::Graph;
  std::optional<std::int64_t> max_ops;
  search::Budget budget;
  search::GraphOptions graph;
  /// The user has set the number of states, so the search with the solver gets no limits of its own.
  bool patient = false;
  /// Off, only the verdicts are of interest: there are no hints, and interleavings are not counted.
  bool explains = true;
  /// A small search with weak memory orders is repeated under the memory model even if nothing is suspected.
  bool double_checks = true;
  /// Lets the search leave its memory to the end of the process.
  bool exits_soon = false;
  /// Both are called from the search, some 100 times a second: the first always, the second when there is a new
  /// witness.
  std::function<void(const Exploration&)> on_progress;
  std::function<void(const Findings&)> on_witness;
};

Findings explore(const model::Model& model, SearchOptions options);

}  // namespace riffle
