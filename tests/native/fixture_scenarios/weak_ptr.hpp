#include "properties.hpp"

std::atomic<int> releases;
void release_descriptor(int) { ++releases; }
const auto session = std::make_shared<Session>(3);
IdleTimer timer(session);

extern "C" void scenario() {
  native::spawn([] { timer.expire(); });
  native::spawn([] { on_end_of_stream(session); });
  native::invariant([] { return releases <= 1; });
}
