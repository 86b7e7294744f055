#include "properties.hpp"

void charge_card(int) {
  if (native::choose(2) == 1) throw std::exception();
}
Invoice invoice;

extern "C" void scenario() {
  native::handler(2, [] { invoice.pay(1); });
  native::step(invoice.stage_, [](Stage from, Stage to) { return from != Stage::Paid || to == Stage::Paid; });
  native::at_end([] { return invoice.stage_ != Stage::Charging; });
}
