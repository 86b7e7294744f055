#include "properties.hpp"

std::atomic<int> queued;
void queue_export(int) { ++queued; }

extern "C" void scenario() {
  native::handler(3, [] { handle_export(1); });
  native::watch(&exports.used_);
  native::invariant([] { return exports.used_ <= 2; });
  native::at_end([] { return queued == 2; });
}
