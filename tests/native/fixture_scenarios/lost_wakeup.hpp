#include "properties.hpp"

Flusher flusher;

extern "C" void scenario() {
  native::no_timeouts();
  native::spawn([] { flusher.run(); });
  native::spawn([] { flusher.stop(); });
}
