// Runs a program of tests/native/generator/arithmetic.py with every value of its unknowns and in every order of its
// sections, and prints some final states that it can and cannot have.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <random>
#include <set>
#include <utility>
#include <vector>

namespace every_value {

/// As std::atomic, for one thread, so that a state can be copied.
template <class T>
struct Atomic {
  T load() const { return value; }
  Atomic& operator=(T next) {
    value = next;
    return *this;
  }
  T fetch_add(T by) { return std::exchange(value, static_cast<std::uint64_t>(value) + by); }
  T fetch_sub(T by) { return std::exchange(value, static_cast<std::uint64_t>(value) - by); }
  T fetch_or(T by) { return std::exchange(value, value | by); }
  T fetch_xor(T by) { return std::exchange(value, value ^ by); }
  void compare_exchange_strong(T& expected, T desired) {
    expected = std::exchange(value, value == expected ? desired : value);
  }

  T value{};
};

template <class T>
struct Queue {
  bool empty() const { return first == last; }
  T front() const { return items.at(first); }
  void pop_front() { ++first; }
  void push_back(T item) { items.at(last++) = item; }

  std::array<T, 16> items{};
  int first = 0;
  int last = 0;
};

/// The bits of x and of y.
using End = std::pair<std::uint64_t, std::uint64_t>;

template <class State>
void interleave(const State& state, std::vector<int>& done, std::vector<End>& ends) {
  bool ended = true;
  for (std::size_t handler = 0; handler < done.size(); ++handler) {
    State next = state;
    if (!next.run(handler, done[handler])) continue;
    ended = false;
    ++done[handler];
    interleave(next, done, ends);
    --done[handler];
  }
  if (ended) ends.emplace_back(state.x, state.y.load());
}

/// `counts` has the number of values of each unknown: x's start, and then each handler's parameter.
template <class State>
void report(const char* name, const std::vector<int>& counts) {
  std::vector<End> ends;
  std::vector<int> offsets(counts.size());
  std::vector<int> done(counts.size() - 1);
  for (std::size_t turned = 0; turned < counts.size();) {
    interleave(State(offsets), done, ends);
    for (turned = 0; turned < counts.size() && ++offsets[turned] == counts[turned]; ++turned) offsets[turned] = 0;
  }
  std::ranges::sort(ends);
  ends.erase(std::unique(ends.begin(), ends.end()), ends.end());

  std::mt19937 random(1);
  const auto any_end = [&] { return ends[random() % ends.size()]; };
  const auto print = [&](End end) {
    std::printf("%s %lu %lu %d\n", name, end.first, end.second,
                static_cast<int>(std::ranges::binary_search(ends, end)));
  };
  for (const End end : {ends.back(), any_end()}) print(end);
  // Near misses: values that occur, but not together, and then neighbours of an end.
  std::set<End> misses;
  for (int round = 0; round < 200 && misses.size() < 3; ++round) {
    const End near = any_end();
    const auto step = static_cast<int>(random() % 3) - 1;
    const End miss = round < 50 && misses.empty() ? End(near.first, any_end().second)
                     : round % 2 == 0             ? End(decltype(State::x)(near.first + step), near.second)
                                                  : End(near.first, decltype(State::y.value)(near.second + step));
    if (!std::ranges::binary_search(ends, miss)) misses.insert(miss);
  }
  std::ranges::for_each(misses, print);
}

}  // namespace every_value
