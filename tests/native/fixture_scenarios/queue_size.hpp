#include "properties.hpp"

Outbox outbox;

extern "C" void scenario() {
  native::handler(2, [] { outbox.offer(1); });
  native::handler(2, [] { outbox.poll(); });
  native::at_end([] { return outbox.pending_.size() <= 1; });
}
