// The visited set, exact: every state once, in the order of its discovery, and an open-addressed index
// into that list. The list is also the search's queue.
//
// States are added in rounds. Threads offer them through numbered windows, all at once. A state that comes through
// several belongs to the lowest, so the list is the one that a single thread would have made.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <type_traits>
#include <vector>

#include "interleave/search/mapped_array.hpp"
#include "interleave/search/thread_pool.hpp"

namespace riffle::search {

using Word = std::uint64_t;
using StateId = std::uint32_t;

/// Calls `work` with the number of words as a constant where that is small, so that loops over them unroll.
template <class Work>
decltype(auto) with_width(std::size_t words, Work work) {
  if (words == 1) return work(std::integral_constant<std::size_t, 1>());
  if (words == 2) return work(std::integral_constant<std::size_t, 2>());
  return work(words);
}

class StateTable {
 public:
  static constexpr std::size_t kMaxWindows = 128;

  /// States, each with a note that stays with it if it is new.
  struct Offer {
    const Word* states = nullptr;
    const std::uint32_t* notes = nullptr;
    std::size_t count = 0;
  };

  StateTable(std::size_t words, Budget& budget, ThreadPool& pool);

  std::size_t size() const { return size_; }
  std::size_t words() const { return words_; }
  const Word* operator[](std::size_t index) const { return states_.data() + index * words_; }

  /// Begins a round in which each window is offered at most `room` states.
  void open(std::size_t windows, std::size_t room);
  /// Once for each window, from any thread.
  void offer(std::size_t window, const Offer& offered);
  /// Ends the round, and appends the notes of its new states.
  void commit(std::vector<std::uint32_t>& notes);
  /// Where the states that came through a window end in the list.
  std::size_t end_of(std::size_t window) const { return windows_[window].end; }

  /// From now on, states are only compared with those from `first` on, of which there will be about `expected`.
  void index_from(std::size_t first, std::size_t expected);
  bool indexes_all() const { return floor_ == 0; }
  /// Between rounds, from any thread. Gives `size()` for a state that is not there.
  void find(std::span<const Word> states, StateId* ids) const;
  /// Rewrites every state, as `words` words from now on.
  void repack(std::size_t words, const std::function<void(const Word* from, Word* to)>& convert);

 private:
  /// An entry is a state's position past `floor_`, plus 1, in its low bits, and more bits of its hash in the rest.
  /// During a round, positions from `size_` on are those of `staged_`.
  using Entry = std::uint32_t;

  struct alignas(64) Window {
    std::size_t staged = 0;
    std::atomic<std::size_t> lost = 0;  // to lower windows
    std::size_t end = 0;
  };

  struct Ticket {
    Entry place = 0;  // in the index
    std::uint32_t note = 0;
  };

  template <class Width>
  struct Probes;

  int bits_for(std::size_t states, std::size_t more, int at_least) const;
  void rebuild(int bits);

  Budget& budget_;
  ThreadPool& pool_;
  std::size_t words_;
  std::size_t size_ = 0;
  std::size_t floor_ = 0;
  int bits_ = 0;
  Entry mask_ = 0;
  MappedArray<Word> states_;
  MappedArray<Entry> index_;
  std::vector<Window> windows_;
  std::size_t open_windows_ = 0;
  std::size_t room_ = 0;
  MappedArray<Word> staged_;
  MappedArray<Ticket> tickets_;  // of the staged states
};

}  // namespace riffle::search
