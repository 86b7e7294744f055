#include "properties.hpp"

using shop::Status;
shop::Order order;

extern "C" void scenario() {
  native::handler(2, [] { order.ship(); });
  native::handler(2, [] { order.cancel(); });
  native::step(order.status_, [](Status from, Status to) { return from == Status::Paid || from == to; });
}
