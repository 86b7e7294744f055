// Sets of threads, as bits.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <compare>
#include <cstdint>
#include <iterator>

#include "spec/declarations.hpp"

namespace riffle {

using ThreadId = int;

template <std::size_t Words>
class BasicThreadSet {
 public:
  static constexpr ThreadId kCapacity = 64 * Words;

  class Iterator;

  constexpr BasicThreadSet() = default;
  constexpr explicit BasicThreadSet(const std::array<std::uint64_t, Words>& words) : words_(words) {}
  /// Leaves out the threads that do not fit.
  template <std::size_t Others>
  constexpr explicit BasicThreadSet(const BasicThreadSet<Others>& other) {
    std::copy_n(other.words().begin(), std::min(Words, Others), words_.begin());
  }
  static constexpr BasicThreadSet of(ThreadId thread) {
    BasicThreadSet set;
    set.insert(thread);
    return set;
  }
  /// The threads from 0 up to below `count`.
  static constexpr BasicThreadSet first(int count) {
    BasicThreadSet set;
    for (ThreadId thread = 0; thread < count; ++thread) set.insert(thread);
    return set;
  }
  static constexpr BasicThreadSet all() { return ~BasicThreadSet(); }

  constexpr bool empty() const { return *this == BasicThreadSet(); }
  constexpr int size() const {
    int count = 0;
    for (const std::uint64_t word : words_) count += std::popcount(word);
    return count;
  }
  constexpr bool contains(ThreadId thread) const {
    return static_cast<unsigned>(thread) < kCapacity && (words_[word_of(thread)] >> (thread & 63) & 1) != 0;
  }
  constexpr bool meets(const BasicThreadSet& other) const { return !(*this & other).empty(); }
  /// Its lowest thread alone, if it has any.
  constexpr BasicThreadSet lowest() const {
    BasicThreadSet set;
    for (std::size_t word = 0; word < Words && set.empty(); ++word) set.words_[word] = words_[word] & -words_[word];
    return set;
  }

  /// `wanted` spares a hot loop a branch.
  constexpr void insert(ThreadId thread, bool wanted = true) {
    words_[word_of(thread)] |= std::uint64_t{wanted} << (thread & 63);
  }
  constexpr void erase(ThreadId thread) { *this &= ~of(thread); }

  constexpr BasicThreadSet& operator|=(const BasicThreadSet& other) {
    for (std::size_t word = 0; word < Words; ++word) words_[word] |= other.words_[word];
    return *this;
  }
  constexpr BasicThreadSet& operator&=(const BasicThreadSet& other) {
    for (std::size_t word = 0; word < Words; ++word) words_[word] &= other.words_[word];
    return *this;
  }
  friend constexpr BasicThreadSet operator|(BasicThreadSet one, const BasicThreadSet& other) { return one |= other; }
  friend constexpr BasicThreadSet operator&(BasicThreadSet one, const BasicThreadSet& other) { return one &= other; }
  friend constexpr BasicThreadSet operator~(BasicThreadSet set) {
    for (std::uint64_t& word : set.words_) word = ~word;
    return set;
  }
  // Word by word: std::array would call memcmp.
  constexpr bool operator==(const BasicThreadSet& other) const {
    std::uint64_t difference = 0;
    for (std::size_t word = 0; word < Words; ++word) difference |= words_[word] ^ other.words_[word];
    return difference == 0;
  }
  auto operator<=>(const BasicThreadSet&) const = default;

  /// From the lowest thread up.
  constexpr Iterator begin() const { return Iterator(words_); }
  constexpr std::default_sentinel_t end() const { return {}; }
  constexpr const std::array<std::uint64_t, Words>& words() const { return words_; }

 private:
  static constexpr std::size_t word_of(ThreadId thread) { return Words == 1 ? 0 : static_cast<unsigned>(thread) / 64; }

  std::array<std::uint64_t, Words> words_{};
};

template <std::size_t Words>
class BasicThreadSet<Words>::Iterator {
 public:
  using value_type = ThreadId;
  using difference_type = std::ptrdiff_t;

  constexpr explicit Iterator(const std::array<std::uint64_t, Words>& words) : rest_(words) { skip_empty_words(); }

  constexpr ThreadId operator*() const { return static_cast<ThreadId>(64 * at()) + std::countr_zero(rest_[at()]); }
  constexpr Iterator& operator++() {
    rest_[at()] &= rest_[at()] - 1;
    skip_empty_words();
    return *this;
  }
  constexpr void operator++(int) { ++*this; }
  constexpr bool operator==(std::default_sentinel_t) const { return rest_[at()] == 0; }

 private:
  constexpr std::size_t at() const { return Words == 1 ? 0 : word_; }
  constexpr void skip_empty_words() {
    while (at() + 1 < Words && rest_[at()] == 0) ++word_;
  }

  std::array<std::uint64_t, Words> rest_;
  std::size_t word_ = 0;
};

/// Has room for every thread of a run, and for set-up.
using ThreadSet = BasicThreadSet<spec::kMaxThreads / 64 + 1>;
/// One machine word. That is enough for nearly every run, so it is what the search's hot loops use.
using FewThreads = BasicThreadSet<1>;

}  // namespace riffle
