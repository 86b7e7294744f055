#include "properties.hpp"

extern "C" void scenario() {
  native::handler(2, [] { stock::reserve(); });
  native::handler(2, [] { stock::release(); });
  native::at_end([] { return stock::available + stock::reserved == 3; });
}
