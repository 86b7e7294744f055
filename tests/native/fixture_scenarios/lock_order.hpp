#include "properties.hpp"

extern "C" void scenario() {
  native::handler(2, [] { join_room(); });
  native::handler(1, [] { close_room(); });
}
