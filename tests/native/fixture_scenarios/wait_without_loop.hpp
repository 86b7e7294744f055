#include "properties.hpp"

Mailbox mailbox;

extern "C" void scenario() {
  native::handler(2, [] { mailbox.post(1); });
  native::handler(2, [] { mailbox.take(); });
  native::at_end([] { return mailbox.letters_.empty(); });
}
