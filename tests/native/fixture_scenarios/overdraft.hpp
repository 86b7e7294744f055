#include "properties.hpp"

extern "C" void scenario() {
  native::handler(2, [] { wallet::pay_fee(); });
  native::watch(&wallet::balance);
  native::invariant([] { return wallet::balance >= 0; });
}
