#include "properties.hpp"

extern "C" void scenario() {
  // What the two checkouts call. Their files cannot share a translation unit.
  native::handler(2, [] { stock::take(1); });
  native::handler(2, [] { stock::take(2); });
  native::watch(&stock::on_hand);
  native::invariant([] { return stock::on_hand >= 0; });
}
