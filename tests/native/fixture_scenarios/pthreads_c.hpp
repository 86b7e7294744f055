#include "properties.hpp"

extern "C" void scenario() {
  native::spawn([] { main(); });
  native::watch(&licences);
  native::invariant([] { return licences >= 0; });
  native::at_end([] { return licences <= 0; });
}
