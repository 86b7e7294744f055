#include "properties.hpp"

extern "C" void scenario() {
  native::handler(3, [] { upload_part(); });
  native::invariant([] { return active <= 2; });
}
