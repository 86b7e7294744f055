// The visited set, exact: every state once, in the order of its discovery, and an open-addressed index
// into that list. The list is also the search's queue.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "interleave/search/mapped_array.hpp"

namespace riffle::search {

using Word = std::uint64_t;

class StateTable {
 public:
  StateTable(std::size_t words, Budget& budget);

  std::size_t size() const { return size_; }
  std::size_t words() const { return words_; }
  const Word* operator[](std::size_t index) const { return states_.data() + index * words_; }

  /// Adds those that are new. Taking many at once hides the time that memory takes to answer.
  void insert(const Word* states, std::size_t count);
  void clear();
  std::optional<std::size_t> find(const Word* state) const;
  /// Rewrites every state, as `words` words from now on.
  void repack(std::size_t words, const std::function<void(const Word* from, Word* to)>& convert);

 private:
  /// An entry is a state's position + 1 in its low bits, and more bits of its hash in the rest.
  using Entry = std::uint32_t;

  template <std::size_t Words>
  void insert_batch(const Word* states, std::size_t count);
  void rebuild(int bits);
  void make_room(std::size_t states);
  std::size_t home(std::uint64_t hash) const { return hash >> (64 - bits_); }
  Entry tag(std::uint64_t hash) const { return static_cast<Entry>(hash) & ~mask_; }

  Budget& budget_;
  std::size_t words_;
  std::size_t size_ = 0;
  int bits_ = 0;
  Entry mask_ = 0;
  MappedArray<Word> states_;
  MappedArray<Entry> index_;
};

}  // namespace riffle::search
