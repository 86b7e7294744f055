// Handlers and properties for the scenarios in this folder. Each restates its fixture's spec by hand, and is compiled
// after the fixture's sources. It may leave out runs and properties, but never adds any.
#pragma once

#include <atomic>

#include "harness.hpp"

namespace native {

template <class Body>
void handler(int instances, Body body) {
  for (int instance = 0; instance < instances; ++instance) spawn(body);
}

template <class Test>
void invariant(Test) {
  on_state([] {
    if (!Test()()) report("violation");
  });
}

template <class Test>
void at_end(Test) {
  on_end([] {
    if (!Test()()) report("violation");
  });
}

template <class T>
T value_of(const T& cell) {
  return cell;
}

template <class T>
T value_of(const std::atomic<T>& cell) {
  return cell.load();
}

template <class Cell, class Test>
void step(const Cell& cell, Test) {
  using Value = decltype(value_of(cell));
  static const Cell* const watched = &cell;
  const auto read = [] { return static_cast<long>(value_of(*watched)); };
  on_write(watched, read, [](long before, long after) {
    if (!Test()(static_cast<Value>(before), static_cast<Value>(after))) report("violation");
  });
}

}  // namespace native
