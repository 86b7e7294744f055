#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <utility>
#include <vector>

#include "interleave/model/hash.hpp"

namespace riffle::model {

/// A hash table of numbers, with open addressing. Its user keeps what they stand for.
class HashIndex {
 public:
  /// The number that has this hash and `matches`.
  template <class Test>
  std::optional<std::uint32_t> find(std::uint64_t hash, Test matches) const {
    const Bucket& bucket = buckets_[place(tag_of(hash), matches)];
    return bucket.number == kEmpty ? std::nullopt : std::optional(bucket.number);
  }

  /// The same, but if there is none, it adds the next number, and says so.
  template <class Test>
  std::pair<std::uint32_t, bool> insert(std::uint64_t hash, Test matches) {
    if (4 * std::size_t{size_} + 4 > 3 * buckets_.size()) grow();
    Bucket& bucket = buckets_[place(tag_of(hash), matches)];
    if (bucket.number != kEmpty) return {bucket.number, false};
    bucket = {tag_of(hash), size_++};
    return {bucket.number, true};
  }

  std::uint32_t size() const { return size_; }

 private:
  static constexpr std::uint32_t kEmpty = ~0U;

  struct Bucket {
    std::uint32_t tag = 0;  // its first bits are the bucket's place
    std::uint32_t number = kEmpty;
  };

  static std::uint32_t tag_of(std::uint64_t hash) { return mix(0, hash ^ hash >> 32) >> 32; }

  template <class Test>
  std::size_t place(std::uint32_t tag, Test matches) const {
    for (std::size_t at = tag >> shift_;; at = (at + 1) & (buckets_.size() - 1)) {
      if (buckets_[at].number == kEmpty || (buckets_[at].tag == tag && matches(buckets_[at].number))) return at;
    }
  }

  void grow() {
    const std::vector<Bucket> old = std::exchange(buckets_, std::vector<Bucket>(std::size_t{1} << (32 - --shift_)));
    for (const Bucket& bucket : old) {
      if (bucket.number != kEmpty) buckets_[place(bucket.tag, [](std::uint32_t) { return false; })] = bucket;
    }
  }

  std::vector<Bucket> buckets_ = std::vector<Bucket>(2);
  std::uint32_t size_ = 0;
  int shift_ = 31;
};

/// Numbers distinct values from 0, in the order in which they are first seen. References stay valid.
template <class T>
class Interner {
 public:
  std::uint32_t intern(const T& value) {
    const auto [id, added] =
        index_.insert(hash_of(value), [&](std::uint32_t other) { return values_[other] == value; });
    if (added) values_.push_back(value);
    return id;
  }

  const T& operator[](std::uint32_t id) const { return values_[id]; }
  std::uint32_t size() const { return index_.size(); }
  const std::deque<T>& values() const { return values_; }

 private:
  HashIndex index_;
  std::deque<T> values_;
};

}  // namespace riffle::model
