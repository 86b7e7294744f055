#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cstddef>

#include "interleave/search/budget.hpp"
#include "interleave/search/thread_pool.hpp"

namespace riffle::search {

/// Zeroed memory that grows without being copied, on huge pages where it is large: random probes into a
/// big table otherwise spend most of their time on page walks.
template <class T>
class MappedArray {
 public:
  MappedArray() = default;
  MappedArray(const MappedArray&) = delete;
  MappedArray& operator=(const MappedArray&) = delete;
  ~MappedArray() {
    if (data_) munmap(data_, size_ * sizeof(T));
  }

  void grow(std::size_t size) {
    const std::size_t bytes = size * sizeof(T);
    void* memory =
        data_ ? mremap(data_, size_ * sizeof(T), bytes, MREMAP_MAYMOVE)
              : mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) throw OutOfBudget(Bound::Memory);
    if (bytes >= kHugePage) madvise(memory, bytes, MADV_HUGEPAGE);
    data_ = static_cast<T*>(memory);
    size_ = size;
  }

  /// A page for each worker: threads that met a new page together would each clear one, and all but one in vain.
  void zero(std::size_t size, ThreadPool& pool, Budget& budget) {
    constexpr std::size_t kPerPage = kHugePage / sizeof(T);
    constexpr std::size_t kPerCheck = 64 * kPerPage;
    for (std::size_t done = 0; done < size; done += kPerCheck) {
      if (done != 0) budget.check();
      pool.run((std::min(kPerCheck, size - done) - 1) / kPerPage + 1, [&](std::size_t task, std::size_t) {
        const std::size_t first = done + task * kPerPage;
        std::fill_n(data_ + first, std::min(kPerPage, size - first), T{});
      });
    }
  }

  T* data() const { return data_; }
  std::size_t size() const { return size_; }

 private:
  static constexpr std::size_t kHugePage = 2 << 20;

  T* data_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace riffle::search
