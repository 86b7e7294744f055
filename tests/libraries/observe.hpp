// What generated sequences are written in. A native run prints each observation; riffle is given them, and asserts
// them.
#pragma once

#include <algorithm>
#include <cassert>
#include <cstdio>
#include <exception>
#include <memory>
#include <string>
#include <utility>

#ifdef NATIVE
struct Observer {
  void operator()(long value) const { std::printf(" %ld", value); }
};
#else
struct Observer {
  void operator()(long value) {
    // riffle could take an assert for a precondition.
    if (next == count || value != expected[next]) std::terminate();
    ++next;
  }
  const long* expected;
  int count;
  int next = 0;
};
#endif

struct Point {
  auto operator<=>(const Point&) const = default;
  int x;
  char y;
};

inline int alive;

/// Counts its objects, so a missing or a second destructor call shows.
struct Counted {
  explicit Counted(int given = 0) : number(given) { ++alive; }
  Counted(const Counted& other) : Counted(other.number) {}
  Counted& operator=(const Counted&) = default;
  ~Counted() { --alive; }
  auto operator<=>(const Counted&) const = default;
  int number;
};

using Pair = std::pair<int, int>;
using Shared = std::shared_ptr<int>;

inline constexpr const char* kWords[] = {"",  "a",  "ab", "b", "a word that is too long for a short string",
                                         "c", "ca", "d"};

inline int make(int*, int number) { return number; }
inline Pair make(Pair*, int number) { return {number % 3, number / 3}; }
inline Point make(Point*, int number) { return {number / 2, static_cast<char>(number % 2)}; }
inline Counted make(Counted*, int number) { return Counted(number); }
inline std::string make(std::string*, int number) { return kWords[number % 8]; }
inline Shared make(Shared*, int number) { return std::make_shared<int>(number); }
template <class T>
T make(int number) {
  return make(static_cast<T*>(nullptr), number);
}

inline long number(int value) { return value; }
inline long number(const Point& value) { return 2 * value.x + value.y; }
inline long number(const Counted& value) { return value.number; }
inline long number(const Shared& value) { return *value; }
inline long number(const std::string& value) { return std::find(kWords, kWords + 8, value) - kWords; }
template <class First, class Second>
long number(const std::pair<First, Second>& value) {
  return 100 * number(value.first) + number(value.second);
}

template <class Range>
long in_order(const Range& range) {
  long digest = 1;
  for (const auto& element : range) digest = (31 * digest + number(element)) % 1000003;
  return digest;
}

template <class Range>
long in_any_order(const Range& range) {
  long digest = 0;
  for (const auto& element : range) digest += (number(element) + 1) * (number(element) + 1);
  return digest;
}

/// Makes different keys equivalent.
struct ByParity {
  template <class T>
  bool operator()(const T& left, const T& right) const {
    return number(left) % 2 < number(right) % 2;
  }
};

struct Colliding {
  template <class T>
  std::size_t operator()(const T& key) const {
    return number(key) % 3;
  }
};
