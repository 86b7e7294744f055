#pragma once

#include <utility>
// That header uses std::exchange and does not include it.
#include <llvm/Support/thread.h>

#include "support/heap.hpp"

namespace riffle {

/// A thread for Clang or the extractor, which allocate much and recurse as deep as the user's code nests.
template <class Work>
llvm::thread deep_thread(Work work) {
  constexpr unsigned kStackBytes = 256 << 20;
  return llvm::thread(std::optional(kStackBytes), [work = std::move(work)]() mutable {
    warm_heap();
    work();
  });
}

}  // namespace riffle
