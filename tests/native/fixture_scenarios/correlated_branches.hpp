#include "properties.hpp"

void write_line(int) noexcept {}
AlertLog alerts;

extern "C" void scenario() {
  native::handler(2, [] { alerts.record(native::one_of({0, 30, 40, 50})); });
  native::step(alerts.errors_, [](int from, int to) { return to == from + 1; });
}
