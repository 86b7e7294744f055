#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <utility>

#include "interleave/search/budget.hpp"

namespace riffle::search {

/// Zeroed memory that grows without being copied, on huge pages where it is large: random probes into a
/// big table otherwise spend most of their time on page walks.
template <class T>
class MappedArray {
 public:
  MappedArray() = default;
  MappedArray(const MappedArray&) = delete;
  MappedArray& operator=(const MappedArray&) = delete;
  ~MappedArray() { clear(); }

  void clear() {
    if (data_) munmap(std::exchange(data_, nullptr), std::exchange(size_, 0) * sizeof(T));
  }

  void grow(std::size_t size) {
    const std::size_t bytes = size * sizeof(T);
    void* memory =
        data_ ? mremap(data_, size_ * sizeof(T), bytes, MREMAP_MAYMOVE)
              : mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) throw OutOfBudget(Bound::Memory);
    madvise(memory, bytes, MADV_HUGEPAGE);
    data_ = static_cast<T*>(memory);
    size_ = size;
  }

  T* data() const { return data_; }
  std::size_t size() const { return size_; }

 private:
  T* data_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace riffle::search
