#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "interleave/model/hash.hpp"

namespace riffle::search {

/// A hash table from two numbers to a third, which is 0 until it is set. A look-up mostly touches one cache line.
class PairMap {
 public:
  struct Key {
    std::uint32_t first = kNone;
    std::uint32_t second = 0;

    bool operator==(const Key&) const = default;
  };

  bool empty() const { return size_ == 0; }
  std::int32_t find(Key key) const { return buckets_[place(key)].value; }
  void prefetch(Key key) const { __builtin_prefetch(&buckets_[home(key)]); }

  /// Valid until the next call.
  std::int32_t& operator[](Key key) {
    if (2 * size_ >= buckets_.size()) grow();
    Bucket& bucket = buckets_[place(key)];
    size_ += bucket.key.first == kNone ? 1 : 0;
    bucket.key = key;
    return bucket.value;
  }

 private:
  static constexpr std::uint32_t kNone = ~0U;

  struct Bucket {
    Key key;
    std::int32_t value = 0;
  };

  std::size_t home(Key key) const { return model::mix(model::mix(0, key.first), key.second) >> shift_; }
  std::size_t place(Key key) const {
    std::size_t at = home(key);
    while (buckets_[at].key != key && buckets_[at].key.first != kNone) at = (at + 1) & (~std::size_t{0} >> shift_);
    return at;
  }
  void grow() {
    --shift_;
    for (const Bucket& old : std::exchange(buckets_, std::vector<Bucket>(2 * buckets_.size()))) {
      if (old.key.first != kNone) buckets_[place(old.key)] = old;
    }
  }

  std::vector<Bucket> buckets_ = std::vector<Bucket>(4);
  int shift_ = 62;
  std::size_t size_ = 0;
};

}  // namespace riffle::search
