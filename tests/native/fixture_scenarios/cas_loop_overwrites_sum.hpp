#include "properties.hpp"

Tank tank;

extern "C" void scenario() {
  native::handler(2, [] { tank.fill(2.5); });
  native::handler(1, [] { tank.drain(1.0); });
  native::at_end([] { return tank.litres_ == 14.0; });
}
