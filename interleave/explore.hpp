// Model in, Findings out.
#pragma once

#include "interleave/findings.hpp"
#include "interleave/search/budget.hpp"

namespace riffle {

enum class Backend : std::uint8_t { Graph, Enumerate };

struct SearchOptions {
  Backend backend = Backend::Graph;
  std::optional<std::int64_t> max_ops;
  search::Budget budget;
  /// A small search is left whole, so that its interleavings can be counted. Empty for no reduction.
  std::optional<std::size_t> reduce_above = search::kMaxStatesToCount;
};

Findings explore(const model::Model& model, SearchOptions options);

}  // namespace riffle
