#include "properties.hpp"

void shop::log_line(const std::string&) {}
const auto coupon = std::make_shared<shop::Coupon>("SPRING");
shop::Checkout checkout(coupon);

extern "C" void scenario() {
  native::handler(2, [] { checkout.redeem("ann"); });
  native::watch(&coupon->uses_left_);
  native::invariant([] { return coupon->uses_left_ >= 0; });
}
