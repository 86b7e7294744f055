// Runs each case in a process of its own, so that one that crashes or eats its memory takes no other along.
#pragma once

#include <span>

#include "suite/suite.hpp"

namespace riffle::suite {

struct RunOptions {
  std::string program;
  unsigned jobs = 1;
  std::uint64_t memory = 0;  // for all together
  bool caches = true;
  unsigned shard = 0;  // from 0
  unsigned shards = 1;
};

/// In the working directory. Gives the shard's cases in their order; others run too where its claims cite them.
std::vector<Result> run_cases(std::span<const Case> cases, const RunOptions& options);

}  // namespace riffle::suite
