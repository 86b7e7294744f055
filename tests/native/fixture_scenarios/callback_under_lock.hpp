#include "properties.hpp"

extern "C" void scenario() {
  native::spawn([] { main(); });
}
