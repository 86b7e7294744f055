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

/// All that does not depend on the program, so that it is compiled once.
class Ends {
 public:
  [[gnu::noinline]] Ends() = default;
  [[gnu::noinline]] ~Ends() = default;

  [[gnu::noinline]] void add(End end);
  /// Calls `run` with each combination of offsets below `counts`. `near` moves one half of an end within its type.
  [[gnu::noinline]] void report(const char* name, std::initializer_list<int> counts, void (*run)(const int*, Ends&),
                                End (*near)(End, int, int));

 private:
  std::vector<End> all_;
  // Most ends recur at once, and need not be sorted.
  std::vector<End> recent_ = std::vector<End>(4096);
};

inline void Ends::add(End end) {
  End& seen = recent_[(end.first * 61 + end.second) % recent_.size()];
  if (std::exchange(seen, end) != end || end == End()) all_.push_back(end);
}

inline void Ends::report(const char* name, std::initializer_list<int> counts, void (*run)(const int*, Ends&),
                         End (*near)(End, int, int)) {
  std::vector<int> offsets(counts.size());
  for (std::size_t turned = 0; turned < counts.size();) {
    run(offsets.data(), *this);
    for (turned = 0; turned < counts.size() && ++offsets[turned] == std::data(counts)[turned]; ++turned)
      offsets[turned] = 0;
  }
  std::vector<End>& ends = all_;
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
    const End end = any_end();
    const auto step = static_cast<int>(random() % 3) - 1;
    const End miss = round < 50 && misses.empty() ? End(end.first, any_end().second)
                     : round % 2 == 0             ? near(end, step, 0)
                                                  : near(end, 0, step);
    if (!std::ranges::binary_search(ends, miss)) misses.insert(miss);
  }
  std::ranges::for_each(misses, print);
}

template <class State>
void interleave(const State& state, int handlers, int* done, Ends& ends) {
  bool ended = true;
  for (int handler = 0; handler < handlers; ++handler) {
    State next = state;
    if (!next.run(handler, done[handler])) continue;
    ended = false;
    ++done[handler];
    interleave(next, handlers, done, ends);
    --done[handler];
  }
  if (ended) ends.add({state.x, state.y.load()});
}

/// `Counts` has the number of values of each unknown: x's start, and then each handler's parameter.
template <class State, int... Counts>
void report(const char* name) {
  const auto run = [](const int* offsets, Ends& ends) {
    int done[sizeof...(Counts) - 1]{};
    interleave(State(offsets), std::size(done), done, ends);
  };
  const auto near = [](End end, int x, int y) {
    return End(decltype(State::x)(end.first + x), decltype(State::y.value)(end.second + y));
  };
  Ends().report(name, {Counts...}, run, near);
}

}  // namespace every_value
