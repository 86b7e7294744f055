#include "properties.hpp"

Order order;

extern "C" void scenario() {
  // What the routes /pay, /ship and /cancel call.
  native::spawn([] {
    order.advance(Stage::Placed, Stage::Paid);
    order.advance(Stage::Paid, Stage::Shipped);
  });
  native::spawn([] { order.cancel(); });
  native::step(order.stage_,
               [](Stage from, Stage to) { return to != Stage::Cancelled || from <= Stage::Paid || from == to; });
}
