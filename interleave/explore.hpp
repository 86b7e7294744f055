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
};

Findings explore(const model::Model& model, SearchOptions options);

}  // namespace riffle
