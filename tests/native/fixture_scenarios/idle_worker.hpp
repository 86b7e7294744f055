#include "properties.hpp"

void print_document(int) noexcept {}
Spooler spooler;

extern "C" void scenario() {
  native::handler(2, [] { spooler.submit(1); });
  native::spawn([] {
    native::may_idle();
    spooler.serve();
  });
  native::at_end([] { return spooler.jobs_.empty(); });
}
