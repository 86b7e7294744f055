#include "support/heap.hpp"

#include <llvm/Support/Alignment.h>
#include <malloc.h>
#include <sys/mman.h>

namespace riffle {

// The advice stays with the pages when the block is freed. Only those that get used take memory.
void warm_heap() {
  constexpr int kBytes = 30 << 20;
  constexpr llvm::Align kHugePage = llvm::Align::Constant<2 << 20>();
  mallopt(M_MMAP_THRESHOLD, kBytes + 1024);
  mallopt(M_TRIM_THRESHOLD, 2 * kBytes);
  char* block = static_cast<char*>(malloc(kBytes));
  madvise(block + llvm::offsetToAlignedAddr(block, kHugePage), kBytes - kHugePage.value(), MADV_HUGEPAGE);
  free(block);
}

}  // namespace riffle
