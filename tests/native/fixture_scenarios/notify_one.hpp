#include "properties.hpp"

extern "C" void scenario() {
  native::handler(2, [] { await_cache(); });
  native::handler(1, [] { finish_warmup(); });
}
