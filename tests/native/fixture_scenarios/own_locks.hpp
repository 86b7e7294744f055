#include "properties.hpp"

TicketMachine machine;

extern "C" void scenario() {
  native::handler(3, [] { machine.Next(); });
  native::step(machine.issued_, [](int from, int to) { return to == from + 1; });
}
